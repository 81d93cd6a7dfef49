#include "accountant/ledger/ledger.h"

#include <algorithm>
#include <utility>

#include <sys/stat.h>

#include "accountant/ledger/format.h"
#include "accountant/ledger/metering.h"
#include "accountant/ledger/retention.h"
#include "accountant/ledger/tables.h"

namespace parley::accountant {

Ledger::Transaction::Transaction(sql::Connection& connection, bool of_server)
    : transaction_(connection, sql::Connection::Mode::write), of_server_(of_server) {
  migrate(transaction_, ledger_migrations());
}

Standings Ledger::Transaction::standings() { return read_standings(connection()); }

std::int64_t Ledger::Transaction::record(const Cycle& cycle, Standings standings,
                                         const config::Policy& policy) {
  const std::optional<std::int64_t> charged_before = read_charged_until(connection());
  settle(standings, cycle);
  const std::int64_t number = append_cycle(connection(), cycle, *standings.time);
  store(cycle, standings, policy, charged_before);
  return number;
}

std::int64_t Ledger::Transaction::restate(const Cycle& shares, const Standings& standings,
                                          const config::Policy& policy) {
  const std::optional<std::int64_t> charged_before = read_charged_until(connection());
  const std::int64_t charged_until = standings.time.value_or(shares.time);
  std::int64_t number = connection().integer("SELECT max(cycle) FROM cycles");
  if (number == 0) number = append_cycle(connection(), {.time = shares.time}, charged_until);
  sql::Statement(connection(), "UPDATE cycles SET charged_until = ? WHERE cycle = ?")
      .run(charged_until, number);
  store(shares, standings, policy, charged_before);
  return number;
}

void Ledger::Transaction::store(const Cycle& cycle, const Standings& standings,
                                const config::Policy& policy,
                                std::optional<std::int64_t> charged_before) {
  const std::int64_t until = standings.time.value_or(cycle.time);
  meter_usage(connection(), {std::min(charged_before.value_or(until), until), until}, standings,
              of_server_ ? Differences::refunds : Differences::imports);
  replace_standings(connection(), standings, cycle, policy);
  replace_shares(connection(), cycle);
  store_matched(connection(), cycle);
  roll_up(connection(), until, policy.retention_days.value,
          std::ssize(cycle.matches) + std::ssize(cycle.submitters) + std::ssize(cycle.groups));
}

void Ledger::Transaction::set_terms(const std::string& submitter, const SubmitterStanding& terms) {
  write_terms(connection(), submitter, terms);
}

Ledger::Ledger(const std::string& path) : connection_(path, sql::Connection::Mode::write) {
  connection_.use_write_ahead_log();
  connection_.execute("PRAGMA synchronous = FULL");
}

Ledger Ledger::open_or_create(const std::string& path) {
  inspect_ledger(path, was_ever_owned(path));
  return Ledger(path);
}

Ledger Ledger::open(const std::string& path) { return Ledger(existing_ledger(path)); }

Ledger Ledger::own(const std::string& path) {
  const bool was_owned = was_ever_owned(path);
  auto ownership = std::make_unique<Ownership>(path);
  inspect_ledger(path, was_owned);
  // This fails if the file is there already; any other fault shows when it is opened.
  mknod(path.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
  Ledger ledger(path);
  ledger.ownership_ = std::move(ownership);
  for (const char* suffix : {"", "-wal", "-shm"}) {
    namespace fs = std::filesystem;
    std::error_code absent;
    fs::permissions(path + suffix, fs::perms::others_all, fs::perm_options::remove, absent);
  }
  return ledger;
}

Ledger::Transaction Ledger::begin(Durability durability) & {
  if (durability != durability_) {
    connection_.execute(durability == Durability::synced ? "PRAGMA synchronous = FULL"
                                                         : "PRAGMA synchronous = NORMAL");
    durability_ = durability;
  }
  Transaction transaction(connection_, ownership_ != nullptr);
  // Asked only now, since a server that starts later must wait for this transaction to end.
  if (!ownership_) refuse_if_owned(connection_.path());
  return transaction;
}

}  // namespace parley::accountant
