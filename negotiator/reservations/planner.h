#pragma once

#include <vector>

#include "negotiator/reservations/site.h"

// Finds the blocks of a reservation whose definition is valid. If the plan has one with its id, it
// is planned as though that were gone.
namespace parley::reservations {

// Throws a Denial that names the limit, and the earliest time that would work if there is one.
std::vector<Block> allocate(const Site& site, const Reservation& wanted);

// In another window, such as a later repeat's. Empty if there is no room.
std::vector<Block> reallocate(const Site& site, const Reservation& wanted, Interval window);

}  // namespace parley::reservations
