#pragma once

#include <array>
#include <optional>

#include "accountant/cycle.h"
#include "negotiator/match/matching.h"
#include "negotiator/search/offer.h"

namespace parley::negotiator {

using accountant::EvictionRule;

// One attempt to evict for a shape.
struct EvictionAttempt {
  ShapeId shape = kNone;
  Pass pass = Pass::promises;
  bool spares = true;        // leaves subgroups within their quota alone
  bool spared_some = false;  // so an attempt that does not spare might succeed
};

// Decides which claims a job may end, and what it then gets.
class EvictionRules {
 public:
  explicit EvictionRules(Matching& matching);

  // The rule's conditions that are expressions on the job and the claimed slot.
  const Conjunction& gate(EvictionRule rule) const {
    return gates_[static_cast<std::size_t>(rule)];
  }
  // Its conditions on shares. A higher cost never passes where a lower one fails.
  bool shares_permit(EvictionRule rule, EvictionAttempt& attempt, double cost, const Victim& victim,
                     Victims earlier) const;

  // The offer with this one victim. For a static slot, both Requirements must be known to hold.
  std::optional<Offer> evict_one(EvictionAttempt& attempt, SlotId slot);
  // The offer with as few of a partitionable slot's claims as make it allowed.
  std::optional<Offer> evict_several(EvictionAttempt& attempt, SlotId parent);
  bool allows_several(Pass pass) const;

  // Whether no choice of victims on this partitionable slot can help, now or later in the cycle.
  bool is_out_of_reach(ShapeId shape, SlotId parent);
  // The price on the host with the victims gone, if that makes it allowed.
  std::optional<Price> price_without(const EvictionAttempt& attempt, SlotId host, Victims victims);
  bool is_allowed_as_it_is(const EvictionAttempt& attempt, SlotId parent);

  bool is_evictable(SlotId slot) const;
  // Whether the machine's Rank of the job is below that of the claim.
  bool machine_prefers_claim(ShapeId shape, SlotId slot);

  Victim victim(SlotId slot) const {
    return {slot, matching_.pool.slots[slot].holder, matching_.pool.slots[slot].weight};
  }

 private:
  std::optional<EvictionRule> rule_for(EvictionAttempt& attempt, double cost, const Victim& victim,
                                       Victims earlier, bool only_reclaim);

  std::optional<Offer> offer_for(EvictionAttempt& attempt, SlotId host, const VictimList& victims,
                                 bool only_reclaim);

  std::vector<SlotId> claims_in_rank_order(ShapeId shape, SlotId parent);

  Matching& matching_;
  std::array<Conjunction, 3> gates_;
};

}  // namespace parley::negotiator
