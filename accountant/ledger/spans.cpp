#include "accountant/ledger/spans.h"

#include <algorithm>

namespace parley::accountant {
namespace {

void add_figures(sql::Connection& connection, std::int64_t since, const UsageSpan& span) {
  sql::Statement add(connection, R"sql(
    INSERT INTO usage_rows (kind, since, submitter, group_name, delivered, promised, due, waiting)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (kind, since, submitter, group_name) DO UPDATE
    SET delivered = delivered + ?5, promised = promised + ?6, due = due + ?7,
        waiting = waiting + ?8)sql");
  const auto add_row = [&](AccountKind kind, std::string_view submitter, std::string_view group,
                           const UsageFigures& figures) {
    if (figures == UsageFigures{}) return;
    add.run(static_cast<std::int64_t>(kind), since, submitter, group, figures.delivered,
            figures.promised, figures.due, figures.waiting);
  };
  for (const auto& [name, figures] : span.groups) add_row(AccountKind::group, "", name, figures);
  for (const auto& [key, figures] : span.submitters) {
    add_row(AccountKind::submitter, key.first, key.second, figures);
  }
}

// It overlaps none, and is merged with the one before if both lie in one `unit`.
void add_span(sql::Connection& connection, const UsageSpan& span, TimeUnit unit) {
  const auto level = static_cast<std::int64_t>(unit);
  sql::Statement before(connection, R"sql(
    SELECT since, until, unit FROM usage_spans WHERE since < ? ORDER BY since DESC LIMIT 1)sql");
  const bool merges = before.bind(span.period.since).step() && before.integer(2) == level &&
                      before.integer(1) == span.period.since &&
                      span.period.until <= period_around(before.integer(0), unit).until;
  const std::int64_t since = merges ? before.integer(0) : span.period.since;
  sql::Statement(connection,
                 "REPLACE INTO usage_spans (since, until, unit, steady) VALUES (?, ?, ?, ?)")
      .run(since, span.period.until, level, std::int64_t{span.steady && !merges});
  add_figures(connection, since, span);
}

void mark_unsteady(sql::Connection& connection, std::int64_t since) {
  sql::Statement(connection, "UPDATE usage_spans SET steady = 0 WHERE since = ?").run(since);
}

// The whole units in the middle stay one span, so a gap of years costs three.
void add_in_units(sql::Connection& connection, UsageSpan span, TimeUnit unit) {
  for (const std::int64_t edge : {period_around(span.period.since, unit).until,
                                  period_around(span.period.until, unit).since}) {
    if (edge <= span.period.since || edge >= span.period.until) continue;
    add_span(connection, cut_before(span, edge), unit);
  }
  add_span(connection, span, unit);
}

}  // namespace

void add_usage(sql::Connection& connection, UsageSpan span) {
  sql::Statement overlap(connection, R"sql(
    SELECT since, until FROM usage_spans
    WHERE since >= coalesce((SELECT max(since) FROM usage_spans WHERE since <= ?1), ?1)
      AND since < ?2 AND until > ?1
    ORDER BY since LIMIT 1)sql");
  while (overlap.bind(span.period.since, span.period.until).step()) {
    const Period old{overlap.integer(0), overlap.integer(1)};
    if (old.since > span.period.since) {
      add_span(connection, cut_before(span, old.since), TimeUnit::minute);
    }
    mark_unsteady(connection, old.since);
    if (old.until >= span.period.until) return add_figures(connection, old.since, span);
    add_figures(connection, old.since, cut_before(span, old.until));
  }
  add_span(connection, span, TimeUnit::minute);
}

void withdraw_span(sql::Connection& connection, UsageSpan& span) {
  sql::Statement rows(connection, R"sql(
    SELECT kind, submitter, group_name, delivered, promised, due, waiting
    FROM usage_rows WHERE kind IN (0, 1) AND since = ?)sql");
  for (rows.bind(span.period.since); rows.step();) {
    const std::string group(rows.text(2));
    UsageFigures& figures = static_cast<AccountKind>(rows.integer(0)) == AccountKind::group
                                ? span.groups[group]
                                : span.submitters[{std::string(rows.text(1)), group}];
    rows.read(3, figures.delivered, figures.promised, figures.due, figures.waiting);
  }
  sql::Statement(connection, "DELETE FROM usage_rows WHERE kind IN (0, 1) AND since = ?")
      .run(span.period.since);
  sql::Statement(connection, "DELETE FROM usage_spans WHERE since = ?").run(span.period.since);
}

bool coarsen_spans(sql::Connection& connection, TimeUnit unit, std::int64_t time,
                   std::int64_t& budget) {
  constexpr std::int64_t kCostOfSpan = 20;
  sql::Statement oldest(connection, R"sql(
    SELECT since, until, steady FROM usage_spans WHERE unit = ? ORDER BY since LIMIT 1)sql");
  while (oldest.bind(static_cast<std::int64_t>(unit) - 1).step()) {
    UsageSpan span;
    oldest.read(0, span.period.since, span.period.until, span.steady);
    if (span.period.until > time) break;
    if (budget <= 0) return false;
    withdraw_span(connection, span);
    budget -= kCostOfSpan + std::ssize(span.submitters) + std::ssize(span.groups);
    add_in_units(connection, std::move(span), unit);
  }
  return true;
}

double take_back(sql::Connection& connection, const std::string& submitter, double units,
                 std::int64_t before) {
  // CROSS JOIN makes SQLite walk the spans, and so stop at the first.
  sql::Statement newest(connection, R"sql(
    SELECT s.since, group_name, delivered FROM usage_spans s CROSS JOIN usage_rows r
    WHERE s.since <= ? AND r.kind = 1 AND r.since = s.since AND submitter = ? AND delivered > 0
    ORDER BY s.since DESC LIMIT 1)sql");
  sql::Statement reduce(connection, R"sql(
    UPDATE usage_rows SET delivered = delivered - ?1, due = min(due, delivered - ?1 + waiting)
    WHERE kind = ? AND since = ? AND submitter = ? AND group_name = ?)sql");
  std::int64_t since = before - 1;
  while (units > 0 && newest.bind(since, submitter).step()) {
    std::string group;
    double taken = 0;
    newest.read(0, since, group, taken);
    taken = std::min(taken, units);
    units -= taken;
    reduce.run(taken, static_cast<std::int64_t>(AccountKind::submitter), since, submitter, group);
    for (std::string_view name = group; !name.empty(); name = parent_of_group(name)) {
      reduce.run(taken, static_cast<std::int64_t>(AccountKind::group), since, std::string_view(),
                 name);
    }
    mark_unsteady(connection, since);
  }
  return units;
}

}  // namespace parley::accountant
