#pragma once

#include <optional>

#include "negotiator/reservations/site.h"

namespace parley::reservations {

// How a proposal breaks its owner's average limit.
struct Excess {
  Resource resource = kCpus;
  // It would still break it if it moved less far than this, in that direction.
  std::int64_t seconds_later = 0;
  std::int64_t seconds_earlier = 0;
};

// Looks at every sliding window that the proposal's blocks, or their repeats, have a part in.
std::optional<Excess> check_average(const Site& site, const Reservation& proposal);

}  // namespace parley::reservations
