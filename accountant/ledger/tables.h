#pragma once

#include "accountant/cycle.h"
#include "accountant/ledger/sqlite.h"

// The rows of the ledger's own tables, for Ledger and LedgerReader.
namespace parley::accountant {

Standings read_standings(sql::Connection& connection);

// Returns the cycle's number.
std::int64_t append_cycle(sql::Connection& connection, const Cycle& cycle,
                          std::int64_t charged_until);
void replace_standings(sql::Connection& connection, const Standings& standings, const Cycle& cycle,
                       const config::Policy& policy);
void replace_shares(sql::Connection& connection, const Cycle& cycle);
void write_terms(sql::Connection& connection, const std::string& submitter,
                 const SubmitterStanding& terms);

}  // namespace parley::accountant
