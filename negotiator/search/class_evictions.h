#pragma once

#include <map>
#include <optional>
#include <vector>

#include "negotiator/search/eviction_rules.h"

namespace parley::negotiator {

// Finds the machine where evicting jobs of lower priority classes does the least harm. They must be
// of the taker's own group, unless the taker is critical.
class ClassEvictions {
 public:
  ClassEvictions(Matching& matching, EvictionRules& rules) : matching_(matching), rules_(rules) {}

  void search(ShapeId shape, Pass pass, Outcome& outcome);

 private:
  struct Claim {
    SlotId slot = kNone;
    std::int32_t priority = 0;
    double age = 0;  // in seconds
  };
  struct Host {
    SlotId slot = kNone;
    std::vector<Claim> claims;  // the least important first
  };
  // The lower is the better.
  struct Harm {
    std::size_t budgets_broken = 0;
    std::int32_t top_priority = 0;
    std::int64_t priority_sum = 0;
    std::size_t victims = 0;
    double oldest_on_top = 0;
    SlotId host = kNone;

    auto operator<=>(const Harm&) const = default;

    // They must come in the order of their importance, the least first.
    void add(const Claim& claim);
  };

  const std::vector<Host>& hosts_of(BranchId branch);
  Claim claim_in(SlotId slot);
  std::optional<Harm> least_harm(const Host& host, ShapeId shape);
  std::vector<Claim> evictable_claims(const Host& host, ShapeId shape);
  std::vector<bool> past_budgets(const std::vector<Claim>& claims);
  std::optional<std::pair<Harm, Offer>> offer_on(const Host& host, const EvictionAttempt& attempt);

  Matching& matching_;
  EvictionRules& rules_;
  std::map<BranchId, std::vector<Host>> hosts_;  // with the branch's claims
};

}  // namespace parley::negotiator
