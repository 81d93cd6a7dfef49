#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classad/evaluate.h"
#include "config/policy.h"

namespace parley::config {

// Keeps the jobs that the selector picks evenly spread over the values of a machine attribute.
struct Spread {
  classad::Name key;
  std::int32_t max_skew = 1;
  bool hard = true;
  std::int32_t min_domains = 1;
  std::optional<classad::Expr> selector;  // TARGET is the other job; empty for the job's cluster
  bool honors_requirements = true;        // only machines that the job would accept are counted
  bool honors_taints = false;             // only machines whose taints it tolerates are counted
  bool skips_missing_key = false;         // soft only: a machine without the key is still scored

  bool operator==(const Spread&) const = default;
};

// The rules that a profile may weigh or switch off.
enum class RuleKind : std::uint8_t {
  taints,
  machine_preference,
  spread,
  affinity,
  least_allocated,
  balanced_use,
  image,
};
inline constexpr std::size_t kRuleKinds = 7;

// "least-allocated" and so on.
std::string_view to_string(RuleKind rule);

using ProfileId = std::size_t;
inline constexpr ProfileId kDefaultProfile = 0;

struct Profile {
  std::string name;
  // Empty for a rule that is off. At 0 a rule refuses but does not score, and the image rule only
  // breaks ties.
  std::array<std::optional<std::int32_t>, kRuleKinds> weights;
  std::vector<Spread> spread;                // for jobs with none; the pool's if it inherits
  std::optional<classad::Expr> queue_order;  // read in the job; higher goes first

  std::optional<std::int32_t> weight(RuleKind rule) const {
    return weights[static_cast<std::size_t>(rule)];
  }
};

using PriorityClassId = std::size_t;

struct PriorityClass {
  std::string name;  // in lower case
  std::int32_t priority = 0;
  bool preempts = true;
  bool restricted = false;  // usable only where a class quota covers it
  bool critical = false;
};

// Caps what the running jobs of a group and its subgroups request, over some classes.
struct ClassQuota {
  struct Cap {
    std::optional<classad::Name> resource;  // empty for the count of jobs
    double most = 0;
  };

  std::string name;
  GroupId group = kRootGroup;
  std::vector<bool> covers;  // by PriorityClassId
  bool covers_classless = false;
  std::vector<Cap> caps;
};

// What comes after the last locality level.
inline constexpr std::string_view kAnywhere = "anywhere";

struct LocalityLevel {
  classad::Name key;
  std::int64_t delay = 0;  // seconds after a job was queued; 0 for the nearest level
};

// All that the configuration says about where jobs go.
struct Placement {
  std::vector<Profile> profiles;  // "default", "spread", then the admin's own

  std::vector<PriorityClass> classes;  // the two critical ones, then the admin's own
  std::optional<PriorityClassId> default_class;
  std::vector<bool> critical_groups;  // by GroupId: whether it may use the critical classes
  std::vector<ClassQuota> class_quotas;

  std::vector<LocalityLevel> levels;  // nearest first; "anywhere" comes after the last
  std::int64_t anywhere_delay = 0;

  // These take a name in any case, with '_' for '-'.
  std::optional<ProfileId> find_profile(std::string_view name) const;
  std::optional<PriorityClassId> find_class(std::string_view name) const;
};

class KnobReader;

// Throws Error for the first invalid knob.
Placement read_placement(KnobReader& knobs, std::span<const Group> groups, Warnings& warnings);

}  // namespace parley::config
