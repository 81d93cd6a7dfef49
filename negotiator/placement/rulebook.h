#pragma once

#include <optional>
#include <span>
#include <vector>

#include "negotiator/placement/rule.h"

namespace parley::negotiator {

struct Ruling {
  Rule* rule = nullptr;
  Refusal refusal = Refusal::untolerated_taint;

  bool operator==(const Ruling&) const = default;
  bool is_final() const { return rule->is_final(refusal); }
};

// The rules that concern one shape.
class Rulebook {
 public:
  explicit Rulebook(const Applicant& job);

  // Call before each search. Returns whether placement has any say in it.
  bool refresh();

  bool refuses() const { return !refusers_.empty(); }
  bool scores() const { return !scorers_.empty(); }
  // Whether free room comes before any eviction, as it does for a job that uses placement.
  bool puts_free_room_first() const { return asks_for_placement_ || scores(); }
  // The rule, if any, whose score only decides among machines of equal Rank.
  Rule* tie_breaker() const { return tie_breaker_; }

  std::optional<Ruling> check_job() const;
  std::optional<Ruling> check(const Site& site) const {
    for (Rule* rule : refusers_) {
      if (const auto refusal = rule->check(site)) return Ruling{rule, *refusal};
    }
    return std::nullopt;
  }

  // The weighted sum of the scores of each of the feasible hosts, of which there must be one.
  std::vector<std::int32_t> merits(std::span<const SlotId> hosts) const;

  // Has the shape woken when a job arrives that may lift a refusal.
  void sleep(ShapeId shape) const;

 private:
  RuleList rules_;
  bool asks_for_placement_ = false;
  std::vector<Rule*> refusers_;
  std::vector<const WeightedRule*> scorers_;
  Rule* tie_breaker_ = nullptr;
};

}  // namespace parley::negotiator
