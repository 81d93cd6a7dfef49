#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "classad/expr.h"
#include "classad/support/error.h"

namespace parley::config {

class Configuration;
struct Placement;
struct Reservations;

// A validated value, and where it was set. A default has no location.
template <typename T>
struct Setting {
  T value{};
  std::string knob;
  Location where;
};

using GroupId = std::size_t;
inline constexpr GroupId kRootGroup = 0;

enum class QuotaKind { none, fixed, fraction };

struct Group {
  std::string name;  // dotted, as GROUP_NAMES spells it; "<none>" for the root
  GroupId parent = kRootGroup;
  std::vector<GroupId> children;
  QuotaKind quota_kind = QuotaKind::none;
  Setting<double> quota;
  Setting<bool> accept_surplus;  // always true for the root
  Setting<bool> autoregroup;     // always false for the root
  Setting<std::optional<double>> priority_factor;
};

// All that the configuration says about negotiation.
struct Policy {
  // The root, then the others by lower-cased name, so a parent comes before its children.
  std::vector<Group> groups;
  Setting<bool> allow_oversubscription;
  Setting<std::optional<classad::Expr>> group_sort;  // empty for HTCondor's default

  Setting<bool> use_slot_weights;
  Setting<classad::Expr> slot_weight;
  Setting<bool> charge_dominant_resource;
  Setting<std::optional<classad::Expr>> slot_constraint;
  Setting<std::optional<classad::Expr>> pool_size_constraint;
  Setting<std::optional<classad::Expr>> job_constraint;

  // A rank that is set to nothing is the literal 0.
  Setting<classad::Expr> pre_job_rank;
  Setting<classad::Expr> post_job_rank;
  Setting<classad::Expr> preemption_rank;

  Setting<bool> consider_preemption;
  Setting<bool> consider_early_preemption;
  Setting<classad::Expr> preemption_requirements;
  Setting<bool> allow_pslot_preemption;
  Setting<bool> group_reclaim;

  Setting<std::string> uid_domain;
  Setting<std::string> local_domain;
  Setting<std::string> nice_user_group;
  Setting<double> priority_halflife;  // seconds
  Setting<double> default_factor;
  Setting<double> nice_user_factor;
  Setting<double> remote_factor;

  // By lower-cased name or prefix. Many knobs of other daemons end in _LIMIT too, so a fault in one
  // is kept until limit_size is asked for that name.
  std::map<std::string, std::variant<Setting<double>, Diagnostic>, std::less<>> limits;
  std::map<std::string, Setting<double>, std::less<>> limit_defaults;
  Setting<double> default_limit;

  Setting<double> max_held_fraction;  // of the pool, for wide jobs
  Setting<double> retention_days;     // of the ledger's detail; 0 keeps it for ever

  // Never null. See config/placement.h and config/reservations.h.
  std::shared_ptr<const Placement> placement;
  std::shared_ptr<const Reservations> reservations;

  // The group of a submitter such as "physics.higgs.ana@example.org".
  GroupId group_of(std::string_view submitter) const;
  // The factor of a submitter for whom none was set.
  double factor_for(std::string_view submitter) const;
  // The size of a concurrency limit, by lower-cased name. Throws Error if its knob is no number.
  double limit_size(std::string_view name) const;
};

// Throws Error for the first invalid knob.
Policy make_policy(const Configuration& configuration, Warnings& warnings);

// The policy of a file, or of no file at all when `path` is empty.
Policy load_policy(const std::string& path, Warnings& warnings);
Policy policy_from_text(std::string_view text, Warnings& warnings);

}  // namespace parley::config
