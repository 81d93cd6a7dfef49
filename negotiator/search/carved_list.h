#pragma once

#include <array>
#include <vector>

#include "negotiator/match/ranking.h"

namespace parley::negotiator {

// The partitionable slots that this cycle has changed, in rank order. A carve moves a slot, so they
// cannot stay in a Lineup. Short runs, each with a bound on its slots' room, let a search step over
// the many that are nearly full.
class CarvedList {
 public:
  explicit CarvedList(const SlotStates& states) : states_(&states) {}

  // The slot's earlier entry is dropped when it is next in the way. Returns the memory added.
  std::size_t add(const RankKey& key, StateId state);

  // Visits the slots that may have room for the piece, best first, until `visit` returns false.
  template <typename Visit>
  void for_each_with_room(const Amounts& piece, Visit visit) {
    const Room wanted(piece);
    for (Run& run : runs_) {
      if (!run.most.covers(wanted)) continue;
      Room most;
      for (const Entry& entry : run.entries) {
        if (is_stale(entry)) continue;
        if (entry.room.covers(wanted) && !visit(entry.key.slot, entry.state)) return;
        most.widen(entry.room);
      }
      run.most = most;
    }
  }

 private:
  // The first few resources, which are enough to rule most slots out.
  class Room {
   public:
    Room() = default;
    explicit Room(const Amounts& all) {
      std::copy_n(all.begin(), std::min(all.size(), amounts_.size()), amounts_.begin());
    }
    bool covers(const Room& other) const {
      return std::ranges::equal(amounts_, other.amounts_, std::greater_equal());
    }
    void widen(const Room& other) {
      std::ranges::transform(amounts_, other.amounts_, amounts_.begin(), std::ranges::max);
    }

   private:
    std::array<double, 4> amounts_{};
  };
  struct Entry {
    RankKey key;
    StateId state = kNone;
    Room room;
  };
  struct Run {
    std::vector<Entry> entries;
    RankKey last;  // no entry is worse, but in the last run
    Room most;     // may count stale entries, until a search next reads the whole run
  };

  bool is_stale(const Entry& entry) const {
    return states_->current(entry.key.slot) != entry.state;
  }

  const SlotStates* states_;
  std::vector<Run> runs_;
};

}  // namespace parley::negotiator
