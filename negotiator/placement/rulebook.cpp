#include "negotiator/placement/rulebook.h"

#include <array>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

// The first refusal is the one that is reported, so the cheap and lasting ones come first.
constexpr std::array kRules = {
    add_taint_rule,
    add_locality_rule,
    add_class_quota_rules,
    add_hard_spread_rules,
    add_required_affinity_rule,
    add_anti_affinity_rule,
    add_hold_rule,
    add_booking_rule,
    add_soft_spread_rule,
    add_preferred_affinity_rule,
    add_machine_preference_rule,
    add_image_rule,
    add_allocation_rules,
};

// An image alone does not count, as most jobs that have one know nothing of placement.
bool asks_for_placement(const Wishes& wishes) { return wishes != Wishes{.images = wishes.images}; }

}  // namespace

Selector Applicant::selector(const AffinityTerm& term) const {
  return selector_of(term, ShapeAd(matching.shapes, shape), cluster, group);
}

bool Applicant::is_picked_by(const Selector& selector) const {
  return selector.picks(ShapeAd(matching.shapes, shape), cluster, group,
                        matching.placement.evaluator());
}

Rulebook::Rulebook(const Applicant& job)
    : asks_for_placement_(asks_for_placement(job.terms.wishes)) {
  for (const auto add_rule : kRules) add_rule(job, rules_);
}

bool Rulebook::refresh() {
  refusers_.clear();
  scorers_.clear();
  for (const WeightedRule& each : rules_) {
    const Roles roles = each.rule->roles();
    if (roles.refuses) refusers_.push_back(each.rule.get());
    if (roles.scores && each.weight > 0) scorers_.push_back(&each);
    if (each.breaks_ties) tie_breaker_ = each.rule.get();
  }
  return asks_for_placement_ || refuses() || scores() || tie_breaker_ != nullptr;
}

std::optional<Ruling> Rulebook::check_job() const {
  for (Rule* rule : refusers_) {
    if (const auto refusal = rule->check_job()) return Ruling{rule, *refusal};
  }
  return std::nullopt;
}

std::vector<std::int32_t> Rulebook::merits(std::span<const SlotId> hosts) const {
  std::vector<std::int32_t> merits(hosts.size());
  std::vector<std::int32_t> scores;
  for (const WeightedRule* scorer : scorers_) {
    const std::int32_t weight = scorer->weight;
    if (scorer == scorers_.front()) {
      scorer->rule->score(hosts, merits);
      for (std::int32_t& merit : merits) merit *= weight;
      continue;
    }
    scores.resize(hosts.size());
    scorer->rule->score(hosts, scores);
    for (std::size_t i = 0; i < hosts.size(); ++i) merits[i] += weight * scores[i];
  }
  return merits;
}

void Rulebook::sleep(ShapeId shape) const {
  for (const Rule* rule : refusers_) {
    if (Circle* circle = rule->lifted_by()) circle->sleepers.push_back(shape);
  }
}

}  // namespace parley::negotiator
