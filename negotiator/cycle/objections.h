#pragma once

#include <span>
#include <vector>

#include "negotiator/match/matching.h"

namespace parley::negotiator {

// Why a shape waits.
struct Explanation {
  Obstacle obstacle;
  std::vector<Objection> objections;
};

// What the rules have against the hosts. Empty if they have nothing against any.
std::optional<Explanation> objections_to(const Rulebook& rules, std::span<const SlotId> hosts);

Explanation explanation_of(const Ruling& ruling, SlotId host);

}  // namespace parley::negotiator
