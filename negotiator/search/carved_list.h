#pragma once

#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/match/ranking.h"

namespace parley::negotiator {

// The partitionable slots that this cycle has changed, in rank order. A carve moves a slot, so they
// cannot stay in a Lineup. Short runs, each with its largest amounts, let a search step over the
// many that are nearly full.
class CarvedList {
 public:
  struct Entry {
    Standing standing;
    StateId state = kNone;
    Amounts room;
  };

  StateId state_of(SlotId slot) const;
  // Replaces the slot's earlier entry.
  void put(Entry entry);

  // Visits the slots with room for the piece, best first, until `visit` returns false.
  template <typename Visit>
  void for_each_with_room(const Amounts& piece, Visit visit) const {
    for (const Run& run : runs_) {
      if (!covers(run.largest, piece)) continue;
      for (const Entry& entry : run.entries) {
        if (covers(entry.room, piece) && !visit(entry.state)) return;
      }
    }
  }

 private:
  struct Run {
    std::vector<Entry> entries;
    Amounts largest;

    void measure();
    std::vector<Entry>::iterator place_of(const Standing& standing);
  };

  std::vector<Run>::iterator run_for(const Standing& standing);
  void erase(const Standing& standing);

  std::vector<Run> runs_;  // none is empty
  boost::unordered_flat_map<SlotId, std::pair<Standing, StateId>> present_;
};

}  // namespace parley::negotiator
