#pragma once

#include "accountant/ledger/sqlite.h"
#include "accountant/usage_span.h"

// Dating usage. Each submitter's dated and undated usage add up to its accumulated seconds.
namespace parley::accountant {

// Why accumulated seconds may differ from what the stored usage came to.
enum class Differences {
  imports,  // they were replaced by another negotiator's, which have no date
  refunds,  // a server learnt late that a job had ended
};

// Stores what the period came to. Call it while the standings at its start are still stored.
void meter_usage(sql::Connection& connection, Period period, const Standings& after,
                 Differences differences);

// Notes how much of the stored demand the cycle met, and so no longer waits.
void store_matched(sql::Connection& connection, const Cycle& cycle);

// What the period would come to if all stayed as it is stored.
UsageSpan project_usage(sql::Connection& connection, Period period);

}  // namespace parley::accountant
