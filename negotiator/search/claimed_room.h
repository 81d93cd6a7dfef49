#pragma once

#include <array>
#include <vector>

#include "negotiator/search/eviction_rules.h"
#include "negotiator/search/rank_orders.h"
#include "negotiator/search/screen.h"

namespace parley::negotiator {

// Finds the best allowed slot that needs an eviction.
class ClaimedRoom {
 public:
  ClaimedRoom(Matching& matching, RankOrders& orders, EvictionRules& rules);

  // Adds what it finds to the outcome of the search for free room.
  void search(ShapeId shape, Pass pass, Outcome& outcome, const Screen* screen);

 private:
  class Search;
  // For one shape and one rule. It holds until some slot gains room.
  struct Memory {
    std::uint32_t growths = 0;
    bool hopeless = false;
    std::uint32_t order = 0;       // the serial of the one that `starts` are in
    std::vector<Position> starts;  // for each band, where its first claim that might serve lies
  };
  // Whether a group's claims could go, as one scan found.
  struct Answer {
    std::uint64_t scan = 0;
    bool could_go = false;
  };

  Matching& matching_;
  RankOrders& orders_;
  EvictionRules& rules_;
  HolderBands bands_;
  std::vector<std::array<Memory, 3>> memories_;  // by shape and rule
  std::vector<Answer> answers_;                  // by group
  std::uint64_t scans_ = 0;
};

}  // namespace parley::negotiator
