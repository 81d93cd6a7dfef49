#pragma once

#include "negotiator/pool/pool.h"

namespace parley::negotiator {

// What a partitionable slot has with nothing running there. A dump may lack its dynamic slots, so
// each amount is the family's sum or the slot's TotalSlot<Resource>, whichever is larger.
Amounts amounts_when_empty(const Pool& pool, const Family& family);

}  // namespace parley::negotiator
