#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "config/policy.h"

namespace parley::accountant {

inline constexpr double kBestPriority = 0.5;

struct SubmitterStanding {
  double real_priority = kBestPriority;
  std::optional<double> factor;  // if one was set for this submitter
  double floor = 0;
  std::optional<double> ceiling;
  double usage = 0;                // what the last cycle left
  double accumulated_seconds = 0;  // weighted
  // The effective priority that real priority was derived from, if it was. Dividing by the factor
  // and multiplying again can miss it by a last digit, which would break ties.
  std::optional<double> given_priority;

  bool operator==(const SubmitterStanding&) const = default;
};

// "Own" figures are those of the submitters placed directly in the group.
struct GroupStanding {
  double past_usage = 0;
  double own_past_usage = 0;
  double usage = 0;
  double own_usage = 0;
  double accumulated_seconds = 0;

  bool operator==(const GroupStanding&) const = default;
};

// What the past means for the next cycle.
struct Standings {
  std::optional<std::int64_t> time;  // of the last advance
  std::map<std::string, SubmitterStanding, std::less<>> submitters;
  std::map<std::string, GroupStanding, std::less<>> groups;  // by lower-cased name

  bool operator==(const Standings&) const = default;
};

// Real priority times factor; lower is better. An unknown submitter is a newcomer.
double effective_priority(const Standings& standings, const config::Policy& policy,
                          std::string_view submitter);

// Decays priorities and past usage up to `now`, taking usage to have stayed as the last cycle left
// it. A `now` before the standings' time changes nothing, so no second is charged twice.
void advance(Standings& standings, const config::Policy& policy, std::int64_t now);

}  // namespace parley::accountant
