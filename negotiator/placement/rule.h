#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/placement.h"
#include "negotiator/plan.h"
#include "negotiator/share/shares.h"

namespace parley::negotiator {

struct Matching;
struct AffinityTerm;
struct Circle;
struct Selector;

enum class Refusal : std::uint8_t {
  untolerated_taint,
  missing_key,
  too_skewed,
  no_companion,
  repelled,  // by a job that this one will not run beside
  barred,    // by a job that will not run beside this one
  too_far,
  class_quota,
  held,
  held_quota,
  booked,
  booked_quota,
  booking_not_begun,
  booking_full,
};

// A place that a job might take.
struct Site {
  SlotId host = kNone;
  Victims victims;
};

// What a rule does for its shape just now.
struct Roles {
  bool refuses = false;
  bool scores = false;
};

// One rule of placement, prepared for one shape. docs/placement-rules.md says how to add one.
class Rule {
 public:
  virtual ~Rule() = default;

  // Called before each search.
  virtual Roles roles() = 0;

  // A refusal that holds on every host, unless a job is evicted.
  virtual std::optional<Refusal> check_job() { return std::nullopt; }
  virtual std::optional<Refusal> check(const Site& /*site*/) { return std::nullopt; }

  // Whether no match or eviction of this cycle can lift the refusal.
  virtual bool is_final(Refusal /*refusal*/) const { return false; }
  // The circle whose next member may lift it. Any eviction is taken to do so.
  virtual Circle* lifted_by() const { return nullptr; }

  // What `why` says. Hosts that were refused alike, and for the same cause, share a description.
  virtual Reason reason() const { return Reason::placement; }
  virtual const void* cause_at(SlotId /*host*/) { return nullptr; }
  // `host` is one that it refused, or kNone after check_job().
  virtual Objection describe(Refusal /*refusal*/, SlotId /*host*/) { return {}; }

  // Gives each of the feasible hosts from 0 to 100.
  virtual void score(std::span<const SlotId> /*hosts*/, std::span<std::int32_t> /*scores*/) {}
  virtual std::int32_t best_score() const { return 100; }
};

struct WeightedRule {
  std::unique_ptr<Rule> rule;
  std::int32_t weight = 0;
  bool breaks_ties = false;  // its score counts only among machines of equal Rank
};
using RuleList = std::vector<WeightedRule>;

// The shape that rules are prepared for.
struct Applicant {
  Matching& matching;
  ShapeId shape;
  const Terms& terms;
  const config::Profile& profile;
  config::GroupId group;
  ClusterKey cluster;

  Selector selector(const AffinityTerm& term) const;
  bool is_picked_by(const Selector& selector) const;
};

// Each adds its rules, if they concern the applicant. They stand one to a file in rules/.
void add_taint_rule(const Applicant& job, RuleList& rules);
void add_locality_rule(const Applicant& job, RuleList& rules);
void add_class_quota_rules(const Applicant& job, RuleList& rules);
void add_hard_spread_rules(const Applicant& job, RuleList& rules);
void add_soft_spread_rule(const Applicant& job, RuleList& rules);
void add_required_affinity_rule(const Applicant& job, RuleList& rules);
void add_anti_affinity_rule(const Applicant& job, RuleList& rules);
void add_preferred_affinity_rule(const Applicant& job, RuleList& rules);
void add_machine_preference_rule(const Applicant& job, RuleList& rules);
void add_image_rule(const Applicant& job, RuleList& rules);
void add_allocation_rules(const Applicant& job, RuleList& rules);
void add_hold_rule(const Applicant& job, RuleList& rules);
void add_booking_rule(const Applicant& job, RuleList& rules);

// Quicker than std::ranges::minmax, whose branches depend on the figures.
inline std::ranges::minmax_result<std::int32_t> range_of(std::span<const std::int32_t> figures) {
  std::ranges::minmax_result<std::int32_t> range{figures.front(), figures.front()};
  for (const std::int32_t figure : figures)
    range = {std::min(range.min, figure), std::max(range.max, figure)};
  return range;
}

// Replaces each figure by `score_of` it. They are few and repeat, so each is worked out once.
template <typename ScoreOf>
void rescale(std::span<std::int32_t> figures, std::int32_t lowest, std::int32_t highest,
             ScoreOf score_of) {
  if (std::int64_t{highest} - lowest >= std::ssize(figures)) {
    for (std::int32_t& figure : figures) figure = static_cast<std::int32_t>(score_of(figure));
    return;
  }
  std::vector<std::int32_t> scores(highest - lowest + 1);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    scores[i] = static_cast<std::int32_t>(score_of(lowest + static_cast<std::int64_t>(i)));
  }
  for (std::int32_t& figure : figures) figure = scores[figure - lowest];
}

}  // namespace parley::negotiator
