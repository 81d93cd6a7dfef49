#include "accountant/ledger/reader.h"

#include <limits>

#include <fmt/format.h>

#include "accountant/ledger/format.h"
#include "accountant/ledger/tables.h"
#include "classad/support/error.h"
#include "classad/support/text.h"

namespace parley::accountant {
namespace {

std::vector<SubmitterAccount> read_submitters(sql::Connection& connection, Standings& standings) {
  sql::Statement rows(connection, R"sql(
    SELECT name, group_name, demand, coalesce(factor, policy_factor)
    FROM submitters ORDER BY name)sql");
  std::vector<SubmitterAccount> submitters;
  while (rows.step()) {
    SubmitterAccount& one = submitters.emplace_back();
    rows.read(0, one.name, one.group, one.demand, one.factor);
    one.standing = standings.submitters[one.name];
  }
  return submitters;
}

std::vector<LimitUse> read_limits(sql::Connection& connection) {
  sql::Statement rows(connection, "SELECT name, size, used FROM concurrency_limits ORDER BY name");
  std::vector<LimitUse> limits;
  while (rows.step()) {
    LimitUse& one = limits.emplace_back();
    rows.read(0, one.name, one.size, one.used);
  }
  return limits;
}

// A dismissal stands as a match of no job, placed after the real ones of its cycle.
constexpr std::int64_t kFirstDismissalPosition = std::int64_t{1} << 40;

class VictimReader {
 public:
  explicit VictimReader(sql::Connection& connection)
      : connection_(connection), rows_(connection, R"sql(
          SELECT rule, slot, job, schedd, submitter, group_name, weight, run_seconds
          FROM eviction_rows WHERE cycle = ? AND match_position = ? ORDER BY position)sql") {}

  std::vector<Eviction> of_match(std::int64_t cycle, std::int64_t position) {
    if (position < kFirstDismissalPosition) return read(rows_.bind(cycle, position));
    sql::Statement row(connection_, R"sql(
      SELECT rule, slot, job, schedd, submitter, group_name, weight, run_seconds
      FROM dismissals WHERE number = ?)sql");
    return read(row.bind(position - kFirstDismissalPosition));
  }

 private:
  std::vector<Eviction> read(sql::Statement& rows) {
    using enum EvictionRule;
    std::vector<Eviction> victims;
    while (rows.step()) {
      Eviction& one = victims.emplace_back();
      one.rule = stored_choice(connection_, rows.text(0), to_string,
                               {rank, priority, reclaim, priority_class, taint, drain, rebalance});
      rows.read(1, one.slot, one.job, one.schedd, one.submitter, one.group, one.weight,
                one.run_seconds);
    }
    return victims;
  }

  sql::Connection& connection_;
  sql::Statement rows_;
};

}  // namespace

LedgerReader::LedgerReader(const std::string& path, Check check)
    : connection_(check == Check::none ? path : existing_ledger(path), sql::Connection::Mode::read),
      transaction_(connection_, sql::Connection::Mode::read),
      version_(format_version(connection_, std::ssize(ledger_migrations()))) {}

Accounts LedgerReader::accounts() {
  Standings standings = read_standings(connection_);
  Accounts accounts{.submitters = read_submitters(connection_, standings),
                    .groups = read_group_shares(connection_),
                    .limits = read_limits(connection_)};
  for (const GroupShare& group : accounts.groups) {
    accounts.group_standings.push_back(standings.groups[to_lower(group.name)]);
  }
  sql::Statement last(connection_, "SELECT cycle, time FROM cycles ORDER BY cycle DESC LIMIT 1");
  if (last.step()) accounts.cycle = CycleStamp{last.integer(0), last.integer(1)};
  connection_.confirm_reads();
  return accounts;
}

void LedgerReader::for_each_match(
    const MatchQuery& query, const std::function<bool(const CycleStamp&, const Match&)>& visit) {
  using Times = std::numeric_limits<std::int64_t>;
  constexpr std::string_view kRows = R"sql(
    SELECT cycle, time, position, job, schedd, machine, submitter, group_name, weight
    FROM match_rows
    WHERE cycle IN (SELECT cycle FROM cycles WHERE time BETWEEN ?1 AND ?2 AND cycle < ?3) {} {}
    ORDER BY cycle DESC, position DESC)sql";
  constexpr std::string_view kEvicting =
      "AND (cycle, position) IN (SELECT cycle, match_position FROM eviction_rows)";
  constexpr std::string_view kDismissals = R"sql(
    UNION ALL SELECT cycle, time, {} + number, '', schedd, machine, '', '', 0
    FROM dismissals WHERE time BETWEEN ?1 AND ?2 AND cycle < ?3)sql";
  const std::string dismissals =
      query.only_evicting && version_ >= 5 ? fmt::format(kDismissals, kFirstDismissalPosition) : "";
  sql::Statement rows(connection_,
                      fmt::format(kRows, query.only_evicting ? kEvicting : "", dismissals));
  rows.bind(query.since.value_or(Times::min()), query.until.value_or(Times::max()),
            query.before.value_or(Times::max()));

  VictimReader victims(connection_);
  CycleStamp cycle;
  std::int64_t position = 0;
  Match match;
  while (rows.step()) {
    rows.read(0, cycle.number, cycle.time, position, match.job, match.schedd, match.machine,
              match.submitter, match.group, match.weight);
    match.evictions = victims.of_match(cycle.number, position);
    if (!visit(cycle, match)) break;
  }
  connection_.confirm_reads();
}

void LedgerReader::for_each_finished(const MatchQuery& query,
                                     const std::function<bool(const FinishedJob&)>& visit) {
  if (version_ < 2) return;
  using Times = std::numeric_limits<std::int64_t>;
  sql::Statement rows(connection_, R"sql(
    SELECT number, time, job, schedd, owner, submitter, group_name, status, exit_code, exit_signal,
           machine, command, submitted, starts, wall_seconds, cpu_seconds, memory_mb
    FROM finished_jobs WHERE time BETWEEN ? AND ? AND number < ? ORDER BY number DESC)sql");
  rows.bind(query.since.value_or(Times::min()), query.until.value_or(Times::max()),
            query.before.value_or(Times::max()));
  while (rows.step()) {
    FinishedJob job{rows.integer(0)};
    int column = 0;
    for_each_finished_field(job, [&](auto /*name*/, auto& member) { rows.read(++column, member); });
    if (!visit(job)) break;
  }
  connection_.confirm_reads();
}

}  // namespace parley::accountant
