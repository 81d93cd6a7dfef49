#pragma once

#include <functional>
#include <vector>

#include "negotiator/search/candidates.h"
#include "negotiator/search/claimed_room.h"
#include "negotiator/search/class_evictions.h"
#include "negotiator/search/free_room.h"
#include "negotiator/search/tiers.h"

namespace parley::negotiator {

// Finds the best allowed machine for a shape. The searches of free and claimed room know only the
// ranks; placement has its say by asking them about its best hosts first.
class Finder {
 public:
  explicit Finder(Matching& matching);

  Outcome search(ShapeId shape, Pass pass);

  // Considers only the free room that the screen wants, by rank and under the real caps.
  Outcome search_free_room(ShapeId shape, Screen screen);

  // What may lift a refusal by placement: a job that the shape waited for, or an eviction.
  void wake(ShapeId shape);
  void note_eviction() { ++evictions_; }
  std::size_t evictions() const { return evictions_; }

  Candidates& candidates() { return candidates_; }
  std::size_t orders_sorted() const { return orders_.sorted_so_far(); }

 private:
  using Search = std::function<Outcome(Screen&)>;

  Outcome search_by_rank(ShapeId shape, Pass pass, const Rulebook* rules);
  Outcome free_room_by_merit(ShapeId shape, Pass pass, const Rulebook& rules);
  Outcome claims_by_merit(ShapeId shape, Pass pass, const Rulebook& rules, Outcome outcome);
  // Valid until the next search.
  std::span<const SlotId> feasible_hosts(ShapeId shape, const Rulebook& rules);
  Outcome by_merit(const Rulebook& rules, std::span<const SlotId> hosts, const Search& search,
                   std::optional<Outcome> anywhere);
  static Outcome search_and_break_ties(Screen& screen, const Search& search);
  static Outcome with_ties_broken(Outcome outcome, const Screen& screen, const Search& search);

  Matching& matching_;
  RankOrders orders_;
  FreeRoom free_room_;
  EvictionRules rules_;
  ClaimedRoom claimed_room_;
  ClassEvictions class_evictions_;
  Candidates candidates_;
  Tiers tiers_;

  std::size_t evictions_ = 0;
  std::vector<std::optional<std::size_t>> refused_at_;  // by shape: the count of evictions then
  std::vector<SlotId> feasible_;
};

}  // namespace parley::negotiator
