#pragma once

#include <vector>

#include "negotiator/reservations/site.h"

namespace parley::reservations {

struct Following {
  PlanChange change;  // what was replanned or forgotten, and the states that are new
  // For Commitments. A reservation with no time left has none, so its jobs are like any others.
  std::vector<negotiator::Booking> bookings;
  // When a booking next grows, shrinks or ends, or a grace period runs out; else kNever.
  std::int64_t next_change = kNever;
  std::vector<std::string> events;  // what an admin should hear of
};

// Brings every plan to the present: refreshes its capacity, replans it if it has been short for the
// grace period, sizes its subgroups, and forgets what ended long enough ago. Call it before each
// cycle and after each request, and apply its change.
Following follow(const Plans& plans, const config::Policy& policy, const Inventory& inventory,
                 std::int64_t now);

}  // namespace parley::reservations
