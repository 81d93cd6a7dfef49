#pragma once

#include <deque>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/pool/pool.h"

namespace parley::negotiator {

// What the cycle has done to the slots. A carve gives its slot a new state and leaves the old one
// as it was, so whatever is known of a state stays true.
class SlotStates {
 public:
  explicit SlotStates(const Pool& pool);

  SlotId slot_of(StateId state) const {
    return state < current_.size() ? state : resized_slots_[state - current_.size()];
  }
  const classad::Scope& ad(StateId state) const;
  const Amounts& amounts(StateId state) const;

  // A partitionable slot as it would be with these resources free.
  StateId with(SlotId slot, const Amounts& amounts);

  // kNone once a static slot is given away or a claim is evicted.
  StateId current(SlotId slot) const { return current_[slot]; }
  void remove(SlotId slot);
  void resize(SlotId slot, const Amounts& amounts);

  // A partitionable slot as it would be with nothing running there; any other as it is.
  StateId emptied(SlotId slot);

  // A gang tries its places out first. Until the trial ends, remove() and resize() show only here.
  void begin_trial() { on_trial_ = true; }
  void end_trial();
  bool is_on_trial() const { return on_trial_; }
  StateId tentative(SlotId slot) const { return is_tried(slot) ? trial_.at(slot) : current_[slot]; }
  bool is_tried(SlotId slot) const { return !trial_.empty() && trial_.contains(slot); }
  // The partitionable slots among them.
  std::span<const SlotId> tried_parents() const { return tried_parents_; }

  // The slots that were removed or resized, oldest first.
  std::span<const SlotId> changes() const { return changes_; }
  // Whether that change is the last so far to its slot.
  bool is_latest(std::size_t change) const { return latest_changes_[changes_[change]] == change; }
  // How often a slot has gained room, which only an eviction can give it.
  std::uint32_t growths() const { return growths_; }
  bool any_free() const { return free_slots_ > 0; }

 private:
  struct Resized {
    Amounts amounts;
    ResizedAd ad;
  };
  struct Hash {
    std::size_t operator()(const std::pair<SlotId, Amounts>& state) const;
  };

  void change(SlotId slot, StateId state);

  const Pool& pool_;
  std::vector<StateId> current_;
  std::deque<Resized> resized_;
  std::vector<SlotId> resized_slots_;
  boost::unordered_flat_map<std::pair<SlotId, Amounts>, StateId, Hash> ids_;
  std::vector<SlotId> changes_;
  std::vector<std::uint32_t> latest_changes_;  // by slot
  std::uint32_t growths_ = 0;
  std::size_t free_slots_ = 0;

  bool on_trial_ = false;
  boost::unordered_flat_map<SlotId, StateId> trial_;
  std::vector<SlotId> tried_parents_;
};

}  // namespace parley::negotiator
