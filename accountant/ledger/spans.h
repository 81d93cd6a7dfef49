#pragma once

#include <string>

#include "accountant/ledger/sqlite.h"
#include "accountant/usage_span.h"

// The stored spans of usage. They never overlap, and each has the unit that it was last merged by.
namespace parley::accountant {

// Where the clock has gone back over stored spans, the figures are added to theirs.
void add_usage(sql::Connection& connection, UsageSpan span);

// Fills in the figures of the stored span of this period, and removes it from the ledger.
void withdraw_span(sql::Connection& connection, UsageSpan& span);

// Merges spans of the next finer unit that ended by `time` into `unit`s, oldest first. Each stored
// row that is handled comes off the budget. Returns whether all were done.
bool coarsen_spans(sql::Connection& connection, TimeUnit unit, std::int64_t time,
                   std::int64_t& budget);

// Takes units off a submitter's last spans that begin `before`, and off their groups'. Returns what
// was not there.
double take_back(sql::Connection& connection, const std::string& submitter, double units,
                 std::int64_t before);

}  // namespace parley::accountant
