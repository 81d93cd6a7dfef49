#pragma once

#include <optional>
#include <string>
#include <vector>

#include "negotiator/reservations/site.h"

namespace parley::reservations {

// Whether, in so many seconds from now, the group has booked more than its capacity or than the
// machines hold.
bool falls_short(const Site& site, const std::string& group, std::int64_t seconds);

// Makes the group's plan fit throughout the enforcement window. Of the reservations that are in the
// way, the most junior first, it moves those that it can, and only then displaces any. `plans` is
// the site's. Returns those that it changed, each with a note of why.
std::vector<Reservation> replan(const Site& site, const std::string& group, Plans& plans);

}  // namespace parley::reservations
