#include "accountant/ledger/metering.h"

#include <algorithm>
#include <cmath>

#include "accountant/ledger/spans.h"
#include "accountant/ledger/tables.h"

namespace parley::accountant {
namespace {

// The stored submitters, each delivered its usage throughout the period.
struct Projection {
  std::vector<Activity> submitters;
  std::map<std::string, double, std::less<>> accumulated;  // in units, at the period's end
};

Projection project(sql::Connection& connection, Period period) {
  sql::Statement rows(connection, R"sql(
    SELECT accumulated_seconds, name, iif(group_name = '', '<none>', group_name), usage,
           max(demand - matched, 0), real_priority * coalesce(factor, policy_factor, 1)
    FROM submitters)sql");
  Projection projection;
  while (rows.step()) {
    Activity& one = projection.submitters.emplace_back();
    rows.read(1, one.name, one.group, one.usage, one.waiting, one.priority);
    // Rounding the running total, and not each part, keeps errors from adding up.
    const double total = to_units(rows.real(0) + one.usage * static_cast<double>(period.seconds()));
    one.delivered = total - to_units(rows.real(0));
    projection.accumulated[one.name] = total;
  }
  return projection;
}

void add_undated(sql::Connection& connection, const std::string& submitter, double units) {
  if (units == 0) return;
  sql::Statement(connection, R"sql(
    INSERT INTO undated_rows (submitter, delivered) VALUES (?1, ?2)
    ON CONFLICT (submitter) DO UPDATE SET delivered = delivered + ?2)sql")
      .run(submitter, units);
}

}  // namespace

void meter_usage(sql::Connection& connection, Period period, const Standings& after,
                 Differences differences) {
  Projection projection = project(connection, period);
  std::map<std::string_view, double> unexplained;
  for (const auto& [name, standing] : after.submitters) {
    const double units = to_units(standing.accumulated_seconds) - projection.accumulated[name];
    if (units != 0) unexplained[name] = units;
  }

  bool steady = true;
  for (Activity& one : projection.submitters) {
    const auto rest = unexplained.find(one.name);
    if (differences != Differences::refunds || rest == unexplained.end()) continue;
    const double change = period.seconds() > 0 ? std::max(rest->second, -one.delivered) : 0;
    one.delivered += change;
    rest->second -= change;
    steady = steady && std::abs(change) <= 1;
    if (rest->second < 0)
      rest->second = -take_back(connection, one.name, -rest->second, period.until);
  }
  for (const auto& [name, units] : unexplained) add_undated(connection, std::string(name), units);

  if (period.seconds() <= 0) return;
  UsageSpan span = measure_span(period, projection.submitters, read_group_shares(connection));
  span.steady = steady;
  add_usage(connection, std::move(span));
}

void store_matched(sql::Connection& connection, const Cycle& cycle) {
  std::map<std::string_view, double> matched;
  for (const Match& match : cycle.matches) matched[match.submitter] += match.weight;
  sql::Statement store(connection, "UPDATE submitters SET matched = ? WHERE name = ?");
  for (const auto& [name, weight] : matched) store.run(weight, name);
}

UsageSpan project_usage(sql::Connection& connection, Period period) {
  return measure_span(period, project(connection, period).submitters,
                      read_group_shares(connection));
}

}  // namespace parley::accountant
