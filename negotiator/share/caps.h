#pragma once

#include <cstdint>
#include <optional>

#include "negotiator/plan.h"
#include "negotiator/share/pass.h"
#include "negotiator/share/shares.h"

// How much a submitter may take when their turn comes.
namespace parley::negotiator {

// A cap, ceiling or concurrency limit that a match would break.
struct Obstacle {
  Reason reason = Reason::group_quota;
  std::uint32_t subject = kNone;  // the group, or the concurrency limit
};

// A match that does not raise a figure cannot break its limit.
inline bool breaks(double limit, double figure, double rise) {
  return rise > kTolerance && figure + rise > limit + kTolerance;
}

// The taker's ceiling, or else the nearest quota above them that is a cap in this pass, if a match
// of this cost would break it.
std::optional<Obstacle> cap_in_the_way(const Shares& shares, Pass pass, SubmitterId taker,
                                       double cost, Victims victims = {});

}  // namespace parley::negotiator
