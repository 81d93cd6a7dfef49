#pragma once

#include <string>
#include <vector>

#include "config/policy.h"
#include "tools/simulator/outcome.h"

namespace parley::simulator {

// What came of one order. docs/simulate.md defines each figure.
struct BookingUse {
  std::string id;
  std::string group;
  std::string user;
  std::int64_t made = 0;
  std::string_view status;  // "accepted", "refused" or "displaced"
  std::string reason;       // why it was refused, or what the replanner did to it
  std::optional<reservations::Interval> extent;  // of its first repeat
  double booked_core_seconds = 0;
  double used_core_seconds = 0;
  std::size_t jobs = 0;
  std::size_t started = 0;
  std::optional<Delays> lateness;
};

std::vector<BookingUse> booking_uses(const Outcome& outcome, const Workload& workload,
                                     const config::Policy& policy);

}  // namespace parley::simulator
