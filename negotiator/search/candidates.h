#pragma once

#include <span>
#include <vector>

#include "negotiator/search/rank_orders.h"

namespace parley::negotiator {

// Lists every host that has room for a shape now and where both Requirements hold, as scores are
// relative to all of them. Shapes that differ only in their terms share a list.
class Candidates {
 public:
  Candidates(Matching& matching, RankOrders& orders) : matching_(matching), orders_(orders) {}

  // In order of slot, and blind to a gang's trial. Valid until the next call.
  std::span<const SlotId> of(ShapeId shape);

  bool fits(ShapeId shape, StateId state);

 private:
  struct List {
    std::vector<SlotId> hosts;
    std::size_t changes_seen = 0;
  };

  List scan_untouched(ShapeId shape);
  void catch_up(List& list, ShapeId shape);

  Matching& matching_;
  RankOrders& orders_;
  boost::unordered_flat_map<ClassId, List> lists_;
  std::size_t hosts_listed_ = 0;
  List unshared_;
};

}  // namespace parley::negotiator
