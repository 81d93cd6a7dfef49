#pragma once

#include <vector>

#include "negotiator/search/offer.h"
#include "negotiator/search/rank_orders.h"
#include "negotiator/search/screen.h"

namespace parley::negotiator {

// Finds the best allowed slot that needs no eviction.
class FreeRoom {
 public:
  FreeRoom(Matching& matching, RankOrders& orders);

  // The screen is null for a shape in whose search placement has no say.
  Outcome search(ShapeId shape, Pass pass, Screen* screen);

 private:
  class Search;
  struct Memory {
    Bookmark bookmark;
    bool hopes_for_carve = false;
    std::uint32_t hopeless_at = kNone;  // the count of growths when nothing was left to hope for
  };

  Matching& matching_;
  RankOrders& orders_;
  double lightest_static_slot_ = kInfinity;
  std::vector<Memory> memories_;  // by shape
};

}  // namespace parley::negotiator
