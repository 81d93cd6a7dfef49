#include "negotiator/placement/opinions.h"

#include <utility>

#include "negotiator/match/matching.h"

namespace parley::negotiator {

std::span<Circle* const> Opinions::current() {
  Neighbours& neighbours = *job_.matching.placement.neighbours();
  if (std::exchange(opinions_seen_, neighbours.opinions()) != neighbours.opinions()) {
    circles_ = neighbours.circles_minding(ShapeAd(job_.matching.shapes, job_.shape), job_.cluster,
                                          job_.group);
  }
  return circles_;
}

}  // namespace parley::negotiator
