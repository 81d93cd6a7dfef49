#include "accountant/ledger/ledger.h"

#include "accountant/ledger/format.h"
#include "accountant/ledger/tables.h"

namespace parley::accountant {

Ledger::Transaction::Transaction(sql::Connection& connection)
    : transaction_(connection, sql::Connection::Mode::write) {
  migrate(transaction_, ledger_migrations());
}

Standings Ledger::Transaction::standings() { return read_standings(connection()); }

std::int64_t Ledger::Transaction::record(const Cycle& cycle, Standings standings,
                                         const config::Policy& policy) {
  settle(standings, cycle);
  const std::int64_t number = append_cycle(connection(), cycle, *standings.time);
  replace_standings(connection(), standings, cycle, policy);
  replace_shares(connection(), cycle);
  return number;
}

void Ledger::Transaction::set_terms(const std::string& submitter, const SubmitterStanding& terms) {
  write_terms(connection(), submitter, terms);
}

Ledger::Ledger(const std::string& path) : connection_(path, sql::Connection::Mode::write) {
  connection_.use_write_ahead_log();
  connection_.execute("PRAGMA synchronous = FULL");
}

Ledger Ledger::open_or_create(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) inspect_ledger(path);
  return Ledger(path);
}

Ledger Ledger::open(const std::string& path) { return Ledger(existing_ledger(path)); }

}  // namespace parley::accountant
