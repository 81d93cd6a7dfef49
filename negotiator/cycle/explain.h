#pragma once

#include <span>
#include <vector>

#include "negotiator/cycle/gangs.h"
#include "negotiator/plan.h"

namespace parley::negotiator {

// In `takers`, for a slot whose pieces went to more than one submitter.
inline constexpr SubmitterId kSeveralTakers = kNone - 1;

// Gives each waiting shape its reason, after the last pass. A limit that stood in the way was
// recorded by the search; this tells apart the shapes that found no room. `takers` says, by slot,
// who was given its free room.
std::vector<Waiting> explain_waiting(Matching& matching, std::span<const SubmitterId> takers,
                                     Candidates& candidates, Gangs& gangs);

}  // namespace parley::negotiator
