#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "accountant/calendar.h"
#include "accountant/cycle.h"
#include "accountant/usage_series.h"

// The arithmetic of dated usage. Amounts are whole thousandths of a weighted second, so sums are
// exact in any order. They are doubles, which lose last digits after 2^53 but never overflow.
namespace parley::accountant {

inline constexpr double kUnitsPerSecond = 1000;
double to_units(double weighted_seconds);

struct GroupNameOrder {
  // Ignores case, and puts the root first and each group's subgroups right after it.
  bool operator()(std::string_view a, std::string_view b) const;
  using is_transparent = void;
};

// Empty for the root.
std::string_view parent_of_group(std::string_view group);

// What a stretch of time came to. A group's delivered and waiting amounts are its members' sum.
struct UsageSpan {
  Period period;
  bool steady = true;  // nothing changed within it, so any part of it is known exactly
  std::map<std::pair<std::string, std::string>, UsageFigures> submitters;  // by name and group
  std::map<std::string, UsageFigures, GroupNameOrder> groups;
};

// A submitter as a cycle left it.
struct Activity {
  std::string name;
  std::string group;
  double usage = 0;
  double waiting = 0;
  double priority = 1;   // effective
  double delivered = 0;  // in units, over the period that followed
};

// The span of a period through which the submitters and the groups' quotas stood as given.
UsageSpan measure_span(Period period, std::span<const Activity> submitters,
                       std::span<const GroupShare> groups);

// Takes the part before `time` off the span, in proportion to time. The two add up to the whole.
UsageSpan cut_before(UsageSpan& span, std::int64_t time);

}  // namespace parley::accountant
