#pragma once

#include <optional>

#include "negotiator/match/matching.h"

// What a wide job would find on a machine that was held until its jobs had ended.
namespace parley::negotiator {

// The host once the claims that the snapshot shows have ended. A hold can wait for no others.
inline StateId drained(Matching& matching, SlotId host) {
  const Pool& pool = matching.pool;
  const bool in_use = pool.slots[host].carvable && pool.family_of(host).whole != pool.amounts[host];
  return in_use ? matching.states.with(host, pool.family_of(host).whole) : host;
}

// Whether a machine may be held for a job with these terms at all.
inline bool can_hold_for(const Terms* terms) {
  return !has_fault(terms) && (terms == nullptr || terms->wishes.gang_size <= 1);
}

// Whether no cap or ceiling would be in the way once the jobs on the host have ended.
bool drain_lifts_caps(Matching& matching, ShapeId shape, SlotId host, double cost);

// What the shape would take of the drained host, if it could and may.
std::optional<Price> price_when_drained(Matching& matching, ShapeId shape, SlotId host);

// What the shape needs of a usable host. A request is rounded up only where there is room for that.
Amounts least_piece(Matching& matching, ShapeId shape, SlotId host);

}  // namespace parley::negotiator
