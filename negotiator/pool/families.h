#pragma once

#include <span>

#include "negotiator/pool/pool.h"
#include "negotiator/pool/read_slots.h"

namespace parley::negotiator {

// Joins each partitionable slot to its dynamic slots, and sums the pool's size. `facts` and
// `pool.slots` are in the same order.
void join_families(Pool& pool, std::span<const SlotFacts* const> facts, const Reading& reading);

}  // namespace parley::negotiator
