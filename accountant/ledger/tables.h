#pragma once

#include <fmt/core.h>

#include "accountant/cycle.h"
#include "accountant/ledger/sqlite.h"

// The rows of the ledger's own tables, for Ledger and LedgerReader.
namespace parley::accountant {

// The choice that is stored as `word`. Throws Error if none is.
template <typename Enum>
Enum stored_choice(const sql::Connection& connection, std::string_view word,
                   std::string_view (*name_of)(Enum), std::initializer_list<Enum> choices) {
  for (const Enum choice : choices) {
    if (name_of(choice) == word) return choice;
  }
  throw sql::Damage(
      connection.path(),
      fmt::format("the ledger holds '{}' where Parley writes no such word; restore it "
                  "from a backup",
                  word));
}

// The time up to which usage is charged; none before the first cycle.
std::optional<std::int64_t> read_charged_until(sql::Connection& connection);
Standings read_standings(sql::Connection& connection);
std::vector<GroupShare> read_group_shares(sql::Connection& connection);

// Returns the cycle's number.
std::int64_t append_cycle(sql::Connection& connection, const Cycle& cycle,
                          std::int64_t charged_until);
void replace_standings(sql::Connection& connection, const Standings& standings, const Cycle& cycle,
                       const config::Policy& policy);
void replace_shares(sql::Connection& connection, const Cycle& cycle);
void write_terms(sql::Connection& connection, const std::string& submitter,
                 const SubmitterStanding& terms);

}  // namespace parley::accountant
