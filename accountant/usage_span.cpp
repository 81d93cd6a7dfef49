#include "accountant/usage_span.h"

#include <algorithm>
#include <cmath>

#include "classad/support/text.h"

namespace parley::accountant {
namespace {

constexpr std::string_view kRootGroupName = "<none>";

UsageFigures rounded_part(const UsageFigures& whole, double part) {
  return {std::round(whole.delivered * part), std::round(whole.promised * part),
          std::round(whole.due * part), std::round(whole.waiting * part)};
}

void add_members_to_groups(UsageSpan& span) {
  for (const auto& [key, member] : span.submitters) {
    for (std::string_view name = key.second; !name.empty(); name = parent_of_group(name)) {
      span.groups[std::string(name)].add(
          {.delivered = member.delivered, .waiting = member.waiting});
    }
  }
}

void promise(UsageFigures& figures, double quota, Period period) {
  figures.promised = to_units(quota * static_cast<double>(period.seconds()));
  figures.due = std::min(figures.promised, figures.delivered + figures.waiting);
}

bool is_active(const Activity& one) {
  return one.usage > 0 || one.waiting > 0 || one.delivered > 0;
}

}  // namespace

double to_units(double weighted_seconds) {
  constexpr double kMost = 1e30;  // so that no quota, however absurd, sums to infinity
  return std::round(std::min(weighted_seconds, kMost) * kUnitsPerSecond);
}

bool GroupNameOrder::operator()(std::string_view a, std::string_view b) const {
  if (a == kRootGroupName || b == kRootGroupName) return b != kRootGroupName;
  const auto rank = [](char c) { return c == '.' ? '\0' : to_lower(c); };
  return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
}

std::string_view parent_of_group(std::string_view group) {
  if (group == kRootGroupName) return {};
  const std::size_t dot = group.rfind('.');
  return dot == std::string_view::npos ? kRootGroupName : group.substr(0, dot);
}

UsageSpan measure_span(Period period, std::span<const Activity> submitters,
                       std::span<const GroupShare> groups) {
  struct Pie {
    double own_quota = 0;
    double slices = 0;
  };
  std::map<std::string_view, Pie, GroupNameOrder> pies;
  for (const GroupShare& group : groups) pies[group.name].own_quota = group.own_quota;
  for (const Activity& one : submitters) {
    if (is_active(one)) pies[one.group].slices += 1 / one.priority;
  }

  UsageSpan span{period};
  for (const Activity& one : submitters) {
    if (!is_active(one)) continue;
    UsageFigures& figures = span.submitters[{one.name, one.group}];
    figures.delivered = one.delivered;
    figures.waiting = to_units(one.waiting * static_cast<double>(period.seconds()));
    const Pie& pie = pies[one.group];
    const double slice = 1 / one.priority / pie.slices;
    promise(figures, std::isfinite(slice) ? pie.own_quota * slice : 0, period);
  }
  add_members_to_groups(span);
  for (const GroupShare& group : groups) promise(span.groups[group.name], group.quota, period);
  return span;
}

UsageSpan cut_before(UsageSpan& span, std::int64_t time) {
  UsageSpan head{{span.period.since, time}, span.steady};
  const double part =
      static_cast<double>(head.period.seconds()) / static_cast<double>(span.period.seconds());
  for (auto& [key, whole] : span.submitters) {
    whole.add(head.submitters[key] = rounded_part(whole, part), -1);
  }
  // Rounding a group's own sum could part it from its members'.
  for (const auto& [name, whole] : span.groups) {
    head.groups[name] = rounded_part({.promised = whole.promised, .due = whole.due}, part);
  }
  add_members_to_groups(head);
  for (const auto& [name, taken] : head.groups) span.groups[name].add(taken, -1);
  span.period.since = time;
  return head;
}

}  // namespace parley::accountant
