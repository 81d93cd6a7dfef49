#pragma once

#include <functional>
#include <span>
#include <vector>

#include "negotiator/match/matching.h"

namespace parley::negotiator {

// What holding a machine could do for a waiting shape.
struct Prospects {
  bool is_wide = false;       // on some host, one ending job would free too little
  std::vector<SlotId> hosts;  // those worth holding, the best last; none if it can do without
};

// `usable` are the partitionable hosts that would take the shape when empty. One that
// `was_held` is worth holding on, even if little is missing there.
Prospects prospects_of(Matching& matching, ShapeId shape, std::span<const SlotId> usable,
                       const std::function<bool(SlotId)>& was_held);

}  // namespace parley::negotiator
