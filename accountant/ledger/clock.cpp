#include "accountant/ledger/clock.h"

#include <algorithm>

#include "accountant/ledger/spans.h"
#include "classad/support/text.h"

namespace parley::accountant {
namespace {

// Snapshots may come a little out of order. A clock that is further out has been set.
constexpr std::int64_t kLongestDisorder = 3600;

// If a gap between two cycles explains how far the clock is now behind, it was a leap ahead, and
// the part of it that is still to come was charged for nothing.
void refund_leap(sql::Connection& connection, Period ahead) {
  sql::Statement gap(connection, R"sql(
    SELECT since, until, steady FROM usage_spans WHERE since <= ? ORDER BY since DESC LIMIT 1)sql");
  if (!gap.bind(ahead.since).step()) return;
  UsageSpan span;
  gap.read(0, span.period.since, span.period.until, span.steady);
  if (!span.steady || span.period.until - ahead.since < ahead.seconds() / 2) return;

  withdraw_span(connection, span);
  if (span.period.since < ahead.since) add_usage(connection, cut_before(span, ahead.since));
  const auto refund = [&](const std::string& table, std::string_view name, double units) {
    sql::Statement(connection, "UPDATE " + table + R"sql(
      SET accumulated_seconds = max(0, accumulated_seconds - ?) WHERE name = ?)sql")
        .run(units / kUnitsPerSecond, name);
  };
  for (const auto& [key, units] : span.submitters) refund("submitters", key.first, units.delivered);
  for (const auto& [name, units] : span.groups) {
    refund("group_standings", to_lower(name), units.delivered);
  }
}

// How far into the period the last usage that is recorded there reaches.
std::int64_t recorded_part(sql::Connection& connection, Period period) {
  sql::Statement last(connection,
                      "SELECT until FROM usage_spans WHERE since < ? ORDER BY since DESC LIMIT 1");
  if (!last.bind(period.until).step()) return 0;
  return std::clamp(last.integer(0), period.since, period.until) - period.since;
}

}  // namespace

void skip_time(sql::Connection& connection, std::int64_t seconds) {
  if (seconds == 0) return;
  sql::Statement(connection, R"sql(
    UPDATE cycles SET charged_until = charged_until + ?
    WHERE cycle = (SELECT max(cycle) FROM cycles))sql")
      .run(seconds);
  sql::Statement(connection, "UPDATE hold_cost SET charged_until = charged_until + ?").run(seconds);
  sql::Statement(connection, "UPDATE holds SET since = since + ?1, ready_at = ready_at + ?1")
      .run(seconds);
}

void follow_clock(sql::Connection& connection, std::int64_t now) {
  sql::Statement last(connection,
                      "SELECT time, charged_until FROM cycles ORDER BY cycle DESC LIMIT 2");
  if (!last.step()) return;
  const std::int64_t previous = last.integer(0);
  const std::int64_t charged = last.integer(1);
  const bool previous_was_early = last.step() && previous < last.integer(1);

  std::int64_t start = charged;
  // One early cycle may be a stray. With a second, the clock is taken at its word.
  if (previous_was_early && previous < now && charged - now > kLongestDisorder) {
    refund_leap(connection, {previous, charged});
    start = previous;
  }
  if (now - start > kLongestDisorder) start += recorded_part(connection, {start, now});
  skip_time(connection, start - charged);
}

Leap last_leap(sql::Connection& connection, std::int64_t now) {
  sql::Statement gap(connection, R"sql(
    WITH days (day) AS (SELECT day FROM days_of_use WHERE day < ?1 / 86400 UNION SELECT ?1 / 86400)
    SELECT before * 86400, day * 86400
    FROM (SELECT day, lag(day) OVER (ORDER BY day) AS before FROM days)
    WHERE day - before > 7 ORDER BY day DESC LIMIT 1)sql");
  if (!gap.bind(now).step()) return {};
  return {gap.integer(0), gap.integer(1)};
}

}  // namespace parley::accountant
