#include "accountant/ledger/tables.h"

#include <span>

namespace parley::accountant {
namespace {

void append_matches(sql::Connection& connection, std::int64_t number, const Cycle& cycle) {
  std::int64_t done = 0;
  // Running a statement costs more than storing a row, so most rows go in batches.
  for (const std::int64_t batch : {100, 1}) {
    std::string text = R"sql(
      INSERT OR FAIL INTO match_rows (cycle, position, time, job, schedd, machine, submitter,
                                      group_name, weight)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?))sql";
    for (std::int64_t row = 1; row < batch; ++row) text += ", (?, ?, ?, ?, ?, ?, ?, ?, ?)";
    sql::Statement insert(connection, text);
    while (done + batch <= std::ssize(cycle.matches)) {
      insert.bind();
      for (const Match& match : std::span(cycle.matches).subspan(done, batch)) {
        insert.bind_more(number, ++done, cycle.time, match.job, match.schedd, match.machine,
                         match.submitter, match.group, match.weight);
      }
      insert.step();
    }
  }
}

void append_evictions(sql::Connection& connection, std::int64_t number, const Cycle& cycle) {
  sql::Statement insert(connection, R"sql(
    INSERT INTO eviction_rows (cycle, match_position, position, slot, job, schedd, submitter,
                               group_name, weight, run_seconds, rule)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))sql");
  std::int64_t match_position = 0;
  for (const Match& match : cycle.matches) {
    ++match_position;
    std::int64_t position = 0;
    for (const Eviction& victim : match.evictions) {
      insert.run(number, match_position, ++position, victim.slot, victim.job, victim.schedd,
                 victim.submitter, victim.group, victim.weight, victim.run_seconds,
                 to_string(victim.rule));
    }
  }
}

}  // namespace

std::optional<std::int64_t> read_charged_until(sql::Connection& connection) {
  sql::Statement last(connection, "SELECT charged_until FROM cycles ORDER BY cycle DESC LIMIT 1");
  return last.step() ? std::optional(last.integer(0)) : std::nullopt;
}

Standings read_standings(sql::Connection& connection) {
  Standings standings{read_charged_until(connection)};

  sql::Statement submitters(connection, R"sql(
    SELECT name, real_priority, factor, floor, ceiling, usage, accumulated_seconds
    FROM submitters)sql");
  while (submitters.step()) {
    SubmitterStanding& one = standings.submitters[std::string(submitters.text(0))];
    submitters.read(1, one.real_priority, one.factor, one.floor, one.ceiling, one.usage,
                    one.accumulated_seconds);
  }

  sql::Statement groups(connection, R"sql(
    SELECT name, past_usage, own_past_usage, usage, own_usage, accumulated_seconds
    FROM group_standings)sql");
  while (groups.step()) {
    GroupStanding& one = standings.groups[std::string(groups.text(0))];
    groups.read(1, one.past_usage, one.own_past_usage, one.usage, one.own_usage,
                one.accumulated_seconds);
  }
  return standings;
}

std::vector<GroupShare> read_group_shares(sql::Connection& connection) {
  using config::QuotaKind;
  sql::Statement rows(connection, R"sql(
    SELECT quota_kind, name, parent, configured_quota, accept_surplus, quota, own_quota, demand,
           usage, own_usage
    FROM group_shares ORDER BY position)sql");
  std::vector<GroupShare> groups;
  while (rows.step()) {
    GroupShare& one = groups.emplace_back();
    one.quota_kind = stored_choice(connection, rows.text(0), quota_kind_name,
                                   {QuotaKind::none, QuotaKind::fixed, QuotaKind::fraction});
    rows.read(1, one.name, one.parent, one.configured_quota, one.accept_surplus, one.quota,
              one.own_quota, one.demand, one.usage, one.own_usage);
  }
  return groups;
}

std::int64_t append_cycle(sql::Connection& connection, const Cycle& cycle,
                          std::int64_t charged_until) {
  sql::Statement(connection, "INSERT INTO cycles (time, charged_until) VALUES (?, ?)")
      .run(cycle.time, charged_until);
  const std::int64_t number = connection.integer("SELECT last_insert_rowid()");

  append_matches(connection, number, cycle);
  append_evictions(connection, number, cycle);
  return number;
}

void replace_standings(sql::Connection& connection, const Standings& standings, const Cycle& cycle,
                       const config::Policy& policy) {
  connection.execute("DELETE FROM submitters; DELETE FROM group_standings");

  std::map<std::string_view, double> demand;
  for (const SubmitterShare& share : cycle.submitters) demand[share.name] = share.demand;
  sql::Statement add_submitter(connection, R"sql(
    INSERT INTO submitters (name, real_priority, factor, floor, ceiling, usage, accumulated_seconds,
                            group_name, policy_factor, demand)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?))sql");
  for (const auto& [name, one] : standings.submitters) {
    add_submitter.run(name, one.real_priority, one.factor, one.floor, one.ceiling, one.usage,
                      one.accumulated_seconds, policy.groups[policy.group_of(name)].name,
                      policy.factor_for(name), demand[name]);
  }

  sql::Statement add_group(connection, R"sql(
    INSERT INTO group_standings (name, past_usage, own_past_usage, usage, own_usage,
                                 accumulated_seconds)
    VALUES (?, ?, ?, ?, ?, ?))sql");
  for (const auto& [name, one] : standings.groups) {
    add_group.run(name, one.past_usage, one.own_past_usage, one.usage, one.own_usage,
                  one.accumulated_seconds);
  }
}

void replace_shares(sql::Connection& connection, const Cycle& cycle) {
  connection.execute("DELETE FROM group_shares; DELETE FROM concurrency_limits");

  sql::Statement add_group(connection, R"sql(
    INSERT INTO group_shares (name, parent, quota_kind, configured_quota, accept_surplus, quota,
                              own_quota, demand, usage, own_usage)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?))sql");
  for (const GroupShare& one : cycle.groups) {
    add_group.run(one.name, one.parent, quota_kind_name(one.quota_kind), one.configured_quota,
                  std::int64_t{one.accept_surplus}, one.quota, one.own_quota, one.demand, one.usage,
                  one.own_usage);
  }

  sql::Statement add_limit(connection,
                           "INSERT INTO concurrency_limits (name, size, used) VALUES (?, ?, ?)");
  for (const LimitUse& one : cycle.limits) add_limit.run(one.name, one.size, one.used);
}

void write_terms(sql::Connection& connection, const std::string& submitter,
                 const SubmitterStanding& terms) {
  sql::Statement write(connection, R"sql(
    INSERT INTO submitters (name, factor, floor, ceiling) VALUES (?1, ?2, ?3, ?4)
    ON CONFLICT (name) DO UPDATE SET factor = ?2, floor = ?3, ceiling = ?4)sql");
  write.run(submitter, terms.factor, terms.floor, terms.ceiling);
}

}  // namespace parley::accountant
