#pragma once

#include "negotiator/match/matching.h"

namespace parley::negotiator {

// The host once the claims that the snapshot shows have ended. A hold can wait for no others.
inline StateId drained(Matching& matching, SlotId host) {
  const Pool& pool = matching.pool;
  const bool in_use = pool.slots[host].carvable && pool.family_of(host).whole != pool.amounts[host];
  return in_use ? matching.states.with(host, pool.family_of(host).whole) : host;
}

}  // namespace parley::negotiator
