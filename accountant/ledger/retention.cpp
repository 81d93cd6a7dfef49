#include "accountant/ledger/retention.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "accountant/ledger/spans.h"

namespace parley::accountant {
namespace {

constexpr std::int64_t kSecondsInDay = 86'400;
constexpr std::int64_t kDaysOfMinutes = 2;
constexpr std::int64_t kDaysOfHours = 35;
constexpr std::int64_t kDaysOfMonths = 3660;  // after the retention
constexpr std::int64_t kRowsInOneGo = 10'000;

// The time before which all is older than so many whole days of use, if anything is.
std::optional<std::int64_t> horizon(sql::Connection& connection, std::int64_t now,
                                    std::int64_t days) {
  sql::Statement day(
      connection, "SELECT day FROM days_of_use WHERE day <= ? ORDER BY day DESC LIMIT 1 OFFSET ?");
  if (!day.bind(now / kSecondsInDay, days).step()) return std::nullopt;
  return day.integer(0) * kSecondsInDay;
}

// `sums` gives a value for each of the `columns`.
void add_to_totals(sql::Connection& connection, std::string_view rows, std::int64_t parameter,
                   const std::array<std::string_view, 3>& columns, std::string_view sums) {
  constexpr std::string_view kAdd = R"sql(
    INSERT INTO activity_rows (month, submitter, group_name, last_time, {0}, {1}, {2})
    SELECT strftime('%Y-%m', time, 'unixepoch'), submitter, group_name, max(time), {3}
    FROM {4} GROUP BY 1, 2, 3
    ON CONFLICT (month, submitter, group_name) DO UPDATE
    SET last_time = max(last_time, excluded.last_time), {0} = {0} + excluded.{0},
        {1} = {1} + excluded.{1}, {2} = {2} + excluded.{2})sql";
  sql::Statement(connection, fmt::format(kAdd, columns[0], columns[1], columns[2], sums, rows))
      .run(parameter);
}

void remove_cycles_through(sql::Connection& connection, std::int64_t last) {
  add_to_totals(connection, "evictions WHERE cycle <= ?", last,
                {"evictions", "evicted_weight", "lost_seconds"},
                "count(*), total(weight), total(lost_seconds)");
  add_to_totals(connection, "matches WHERE cycle <= ?", last,
                {"matches", "matched_weight", "evictions"}, "count(*), total(weight), 0");
  for (const char* table : {"dismissals", "eviction_rows", "match_rows", "cycles"}) {
    sql::Statement(connection, fmt::format("DELETE FROM {} WHERE cycle <= ?", table)).run(last);
  }
}

// A stray cycle's own time is early, but not its `charged_until`. One that a wrong clock dated
// after the period to be kept goes with those that follow it. The last is charged until today, and
// stays.
bool roll_up_cycles(sql::Connection& connection, Period kept, std::int64_t& budget) {
  std::optional<std::int64_t> last;
  {
    sql::Statement cycles(connection, R"sql(
      SELECT cycle, charged_until, (SELECT max(position) FROM match_rows WHERE cycle = c.cycle)
      FROM cycles c ORDER BY cycle)sql");
    while (budget > 0 && cycles.step()) {
      if (cycles.integer(1) > kept.until) continue;
      if (cycles.integer(1) >= kept.since) break;
      last = cycles.integer(0);
      budget -= 1 + cycles.integer(2);
    }
  }
  if (last) remove_cycles_through(connection, *last);
  return budget > 0;
}

// A cluster goes whole, since its status is counted from its finished jobs.
std::vector<std::int64_t> old_clusters(sql::Connection& connection, Period kept,
                                       std::int64_t& budget) {
  constexpr std::int64_t kCostOfCluster = 20;
  sql::Statement jobs(connection,
                      "SELECT cluster, time FROM finished_jobs WHERE time <= ? ORDER BY number");
  jobs.bind(kept.until);
  sql::Statement whole(connection, R"sql(
    SELECT count(*), max(time), EXISTS (SELECT 1 FROM jobs WHERE cluster = ?1)
    FROM finished_jobs WHERE cluster = ?1)sql");
  std::set<std::int64_t> seen;
  std::vector<std::int64_t> clusters;
  while (budget > 0 && jobs.step() && jobs.integer(1) < kept.since) {
    const std::int64_t cluster = jobs.integer(0);
    if (!seen.insert(cluster).second) continue;
    whole.bind(cluster).step();
    if (whole.integer(1) >= kept.since || whole.integer(2) != 0) continue;
    clusters.push_back(cluster);
    budget -= kCostOfCluster + whole.integer(0);
  }
  return clusters;
}

bool roll_up_jobs(sql::Connection& connection, Period kept, std::int64_t& budget) {
  for (const std::int64_t cluster : old_clusters(connection, kept, budget)) {
    add_to_totals(connection, "finished_jobs WHERE cluster = ?", cluster,
                  {"jobs", "wall_seconds", "cpu_seconds"},
                  "count(*), total(wall_seconds), total(cpu_seconds)");
    for (const char* table : {"finished_jobs", "cluster_bases", "clusters"}) {
      sql::Statement(connection, fmt::format("DELETE FROM {} WHERE cluster = ?", table))
          .run(cluster);
    }
    // Ids that were reserved before it, and never used.
    sql::Statement(connection, "DELETE FROM clusters WHERE cluster < ? AND digest = ''")
        .run(cluster);
  }
  return budget > 0;
}

// Returns whether the day's work is done.
bool roll_up_within(sql::Connection& connection, std::int64_t now, std::int64_t retention,
                    std::int64_t budget) {
  const auto coarsen = [&](TimeUnit unit, std::int64_t days) {
    const std::optional<std::int64_t> before = horizon(connection, now, days);
    return !before || coarsen_spans(connection, unit, *before, budget);
  };
  if (!coarsen(TimeUnit::hour, kDaysOfMinutes) || !coarsen(TimeUnit::day, kDaysOfHours))
    return false;
  const auto before = retention > 0 ? horizon(connection, now, retention) : std::nullopt;
  if (!before) return true;
  return coarsen(TimeUnit::month, retention) && coarsen(TimeUnit::era, retention + kDaysOfMonths) &&
         roll_up_cycles(connection, {*before, now}, budget) &&
         roll_up_jobs(connection, {*before, now}, budget);
}

}  // namespace

void roll_up(sql::Connection& connection, std::int64_t charged_until, double retention_days,
             std::int64_t rows_added) {
  const std::int64_t day = charged_until / kSecondsInDay;
  if (sql::Statement(connection, "SELECT 1 FROM days_of_use WHERE day = ? AND rolled_up")
          .bind(day)
          .step()) {
    return;
  }
  sql::Statement store(connection, "REPLACE INTO days_of_use (day, rolled_up) VALUES (?, ?)");
  store.run(day, std::int64_t{0});
  const auto retention = static_cast<std::int64_t>(std::ceil(std::min(retention_days, 1e9)));
  if (roll_up_within(connection, charged_until, retention, kRowsInOneGo + 10 * rows_added)) {
    store.run(day, std::int64_t{1});
  }
}

}  // namespace parley::accountant
