#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/placement.h"
#include "negotiator/placement/taints.h"

namespace parley::negotiator {

// Draws a job to, or keeps it from, the domains that hold the jobs that the selector picks.
struct AffinityTerm {
  classad::Name key;
  std::optional<classad::Expr> selector;  // TARGET is the other job; empty for the job's cluster
  bool repels = false;
  std::int32_t weight = 0;  // 0 if required
  bool any_group = false;   // otherwise it sees only the jobs of its own group

  bool operator==(const AffinityTerm&) const = default;
};

struct MachinePreference {
  classad::Expr selector;  // TARGET is the machine
  std::int32_t weight = 1;

  bool operator==(const MachinePreference&) const = default;
};

// What a job asks of placement, with the defaults of its profile and pool filled in.
struct Wishes {
  config::ProfileId profile = config::kDefaultProfile;
  std::vector<config::Spread> spread;
  std::vector<AffinityTerm> affinity;
  std::vector<MachinePreference> preferences;
  std::vector<Toleration> tolerations;  // with those that every daemon job has
  std::vector<std::string> images;      // in full, one a container

  std::vector<std::string> preferred_machines;  // in lower case
  std::optional<std::size_t> locality_limit;    // the widest of Placement::levels allowed

  std::optional<config::PriorityClassId> priority_class;
  std::int32_t gang_size = 1;
  std::optional<std::int32_t> disruption_budget;  // how many of its cluster may be leaving at once
  bool daemon = false;

  bool operator==(const Wishes&) const = default;
};

// The attributes of a job that read_wishes starts from.
std::span<const classad::Name> wish_attributes();

// Throws Error, with no location, for a malformed constraint, an unknown class or profile, or a
// class that the group may not use.
Wishes read_wishes(const classad::Scope& job, config::GroupId group, const config::Policy& policy,
                   classad::Evaluator& evaluator);

// Throws those of the above errors that do not depend on the pool.
void check_wishes(const classad::Scope& job, classad::Evaluator& evaluator);

}  // namespace parley::negotiator
