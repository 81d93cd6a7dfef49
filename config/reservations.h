#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string_view>

#include "config/policy.h"
#include "config/user_list.h"

namespace parley::config {

class KnobReader;

enum class SharingPolicy { capacity_over_time, no_overcommit };
enum class Agent { try_many, aligned, greedy };
enum class Direction { early, late };
// What becomes of the jobs of a booking that has ended.
enum class JobsAtEnd { move, kill };

std::string_view to_string(Agent agent);
std::string_view to_string(Direction direction);

// Each takes any letter case and punctuation, and throws Error with the choices for another word.
Agent agent_named(std::string_view word);
Direction direction_named(std::string_view word);
// The same for any list. A choice is its spellings with spaces between, the proper one first.
std::size_t choice_named(std::string_view word, std::span<const std::string_view> choices);

// No length of time in a plan is above this.
inline constexpr std::int64_t kLongestPlan = std::int64_t{3660} * 86'400;

// How one group's plan is run. Times are seconds.
struct PlanRules {
  std::int64_t step = 1;
  std::int64_t max_period = 0;

  SharingPolicy sharing = SharingPolicy::capacity_over_time;
  // Each user's limits, as fractions of the capacity. With no over-commit they are 1, 1 and 0.
  double instant_limit = 1;
  double average_limit = 1;
  std::int64_t average_window = 0;

  Agent agent = Agent::try_many;
  Direction direction = Direction::early;
  std::int64_t smoothness = 1;

  std::int64_t enforcement_window = 0;
  std::int64_t replan_grace = 0;
  JobsAtEnd at_end = JobsAtEnd::move;

  UserList submitters;
  UserList listers;
  UserList admins;
};

// All that the configuration says about reservations. docs/reservations.md lists the knobs.
struct Reservations {
  // How many seconds before a booking starts a job with no MaxRuntime is kept off its room.
  std::int64_t drain_time = 0;
  PlanRules usual;                     // the pool's, also for a group that has lost its plan
  std::map<GroupId, PlanRules> plans;  // the reservable groups

  const PlanRules& rules_for(GroupId group) const {
    const auto plan = plans.find(group);
    return plan == plans.end() ? usual : plan->second;
  }
};

std::shared_ptr<const Reservations> read_reservations(std::span<const Group> groups,
                                                      KnobReader& knobs, Warnings& warnings);

}  // namespace parley::config
