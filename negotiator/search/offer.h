#pragma once

#include <algorithm>
#include <optional>

#include <boost/container/small_vector.hpp>

#include "accountant/cycle.h"
#include "negotiator/match/pricing.h"
#include "negotiator/match/ranking.h"

namespace parley::negotiator {

using VictimList = boost::container::small_vector<Victim, 2>;
inline Victims view(const VictimList& victims) { return {victims.data(), victims.size()}; }

// An allowed machine for a job.
struct Offer {
  SlotId slot = kNone;  // static or partitionable
  Price price;
  RankKey key;  // of the slot, or of the first victim
  VictimList victims;
  boost::container::small_vector<accountant::EvictionRule, 2> rules;  // one a victim
  bool spares = true;  // it leaves the subgroups that are within their quota alone
};

// What must happen before a refused shape is worth another search in the same pass.
enum class Wait : std::uint8_t {
  for_room,      // an eviction that leaves a slot with more room
  for_eviction,  // any eviction, as that lowers somebody's usage
  for_match,     // any match
};

// What a search found, or what it waits for.
struct Outcome {
  std::optional<Offer> offer;
  Wait wait = Wait::for_room;
  std::optional<Obstacle> obstacle;  // the first that kept it from free room

  void retry_after(Wait event) { wait = std::max(wait, event); }

  void consider(Offer other) {
    if (!offer || is_better(other.key, offer->key)) offer = std::move(other);
  }

  // Whether the offer in hand beats this slot, and so all that follow it in the taste's order.
  bool beats_all_from(const RankKey& next, const Taste& taste) const {
    if (!offer) return false;
    if (taste.settles_order()) return is_better(offer->key, next);
    const auto& held = offer->key.ranks;
    return std::lexicographical_compare(next.ranks.begin(), next.ranks.begin() + taste.levels,
                                        held.begin(), held.begin() + taste.levels);
  }
};

}  // namespace parley::negotiator
