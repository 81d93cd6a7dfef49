#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "accountant/standings.h"

// What a cycle decided, in the words of the record.
namespace parley::accountant {

// The last three make room for no match.
enum class EvictionRule { rank, priority, reclaim, priority_class, taint, drain, rebalance };
std::string_view to_string(EvictionRule rule);
// "none", "static" or "dynamic".
std::string_view quota_kind_name(config::QuotaKind kind);

struct Eviction {
  std::string slot;
  std::string job;  // empty if the slot's ad does not name it
  std::string schedd;
  std::string submitter;
  std::string group;
  EvictionRule rule = EvictionRule::priority;
  double weight = 0;
  double run_seconds = 0;  // the work lost is this times the weight

  bool operator==(const Eviction&) const = default;
};

struct Match {
  std::string job;  // "12.0"
  std::string schedd;
  std::string machine;
  std::string submitter;
  std::string group;
  double weight = 0;
  std::vector<Eviction> evictions;

  bool operator==(const Match&) const = default;
};

// Demand is the weight of the jobs that waited when the cycle began. Usage is what it left.
struct SubmitterShare {
  std::string name;
  std::string group;
  double demand = 0;
  double usage = 0;
};

// Demand and usage include the subgroups'.
struct GroupShare {
  std::string name;
  std::string parent;  // empty for the root
  config::QuotaKind quota_kind = config::QuotaKind::none;
  double configured_quota = 0;
  bool accept_surplus = false;
  double quota = 0;
  double own_quota = 0;
  double demand = 0;
  double usage = 0;
  double own_usage = 0;

  bool operator==(const GroupShare&) const = default;
};

struct LimitUse {
  std::string name;
  double size = 0;
  double used = 0;

  bool operator==(const LimitUse&) const = default;
};

struct Cycle {
  std::int64_t time = 0;
  std::vector<Match> matches;      // in the order they were made
  std::vector<GroupShare> groups;  // in the policy's order; the root's quota is the pool size
  std::vector<SubmitterShare> submitters;  // all with demand or usage, by name
  std::vector<LimitUse> limits;            // all that a job or a claim names, by name
};

// Takes the usage that the cycle left into the standings. Whoever it does not list has none.
void settle(Standings& standings, const Cycle& cycle);

}  // namespace parley::accountant
