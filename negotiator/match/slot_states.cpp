#include "negotiator/match/slot_states.h"

#include <algorithm>
#include <numeric>

#include "negotiator/pool/when_empty.h"

namespace parley::negotiator {

SlotStates::SlotStates(const Pool& pool)
    : pool_(pool),
      current_(pool.slots.size()),
      latest_changes_(pool.slots.size()),
      free_slots_(std::ranges::count(pool.slots, Availability::free, &Slot::availability)) {
  std::iota(current_.begin(), current_.end(), 0);
}

const classad::Scope& SlotStates::ad(StateId state) const {
  if (state < current_.size()) return pool_.slots[state].machine->ad;
  return resized_[state - current_.size()].ad;
}

const Amounts& SlotStates::amounts(StateId state) const {
  if (state < current_.size()) return pool_.amounts[state];
  return resized_[state - current_.size()].amounts;
}

StateId SlotStates::with(SlotId slot, const Amounts& amounts) {
  const auto next = static_cast<StateId>(current_.size() + resized_.size());
  const auto [known, added] = ids_.try_emplace({slot, amounts}, next);
  if (added) {
    resized_.push_back({amounts, ResizedAd(ad(slot), pool_.carver_of(slot), amounts)});
    resized_slots_.push_back(slot);
  }
  return known->second;
}

StateId SlotStates::emptied(SlotId slot) {
  if (!pool_.slots[slot].carvable) return slot;
  const Amounts empty = amounts_when_empty(pool_, pool_.family_of(slot));
  return empty != pool_.amounts[slot] ? with(slot, empty) : slot;
}

void SlotStates::end_trial() {
  on_trial_ = false;
  trial_ = {};
  tried_parents_.clear();
}

void SlotStates::remove(SlotId slot) {
  if (on_trial_) {
    trial_[slot] = kNone;
    return;
  }
  if (pool_.slots[slot].availability == Availability::free) --free_slots_;
  change(slot, kNone);
}

void SlotStates::resize(SlotId slot, const Amounts& amounts) {
  if (on_trial_) {
    if (trial_.insert_or_assign(slot, with(slot, amounts)).second) tried_parents_.push_back(slot);
    return;
  }
  if (!covers(this->amounts(current_[slot]), amounts)) ++growths_;
  change(slot, with(slot, amounts));
}

void SlotStates::change(SlotId slot, StateId state) {
  current_[slot] = state;
  latest_changes_[slot] = static_cast<std::uint32_t>(changes_.size());
  changes_.push_back(slot);
}

std::size_t SlotStates::Hash::operator()(const std::pair<SlotId, Amounts>& state) const {
  std::size_t hash = state.first;
  boost::hash_range(hash, state.second.begin(), state.second.end());
  return hash;
}

}  // namespace parley::negotiator
