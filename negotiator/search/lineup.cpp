#include "negotiator/search/lineup.h"

#include <algorithm>
#include <utility>

namespace parley::negotiator {
namespace {

constexpr std::size_t kMostVerdicts = 400'000;

}  // namespace

Column::Column(std::size_t words) : blocks_(words), largest_(words_for(words)) {
  for (Block& page : largest_) page.fill(kInfinity);
}

void Column::fill(std::size_t word, const Block& values) {
  blocks_[word] = std::make_unique<Block>(values);
  largest_[word / kWordBits][word % kWordBits] = std::ranges::max(values);
}

void Column::forget(std::size_t word) {
  blocks_[word].reset();
  largest_[word / kWordBits][word % kWordBits] = kInfinity;
}

Lineup::Lineup(const Matching& matching, std::vector<StateId> states, std::size_t& footprint)
    : matching_(matching),
      footprint_(footprint),
      states_(std::move(states)),
      positions_(matching.pool.slots.size(), kNone),
      open_(words_for(states_.size())),
      open_words_(words_for(open_.size())) {
  for (Position position = 0; position < size(); ++position) {
    const SlotId slot = matching.states.slot_of(states_[position]);
    positions_[slot] = position;
    open_[position / kWordBits] |= bit_of(position);
    open_words_[position / kPagePositions] |= bit_of(position / kWordBits);
    has_carvable_ = has_carvable_ || matching.pool.slots[slot].carvable;
    has_dynamic_ = has_dynamic_ || matching.pool.slots[slot].returns_to_parent();
  }
  if (has_carvable_ || has_dynamic_) {
    for (std::size_t i = 0; i < matching.pool.resources.size(); ++i)
      room_.emplace_back(open_.size());
  }
  footprint_ += (states_.size() + positions_.size()) * sizeof(Position);
}

void Lineup::catch_up() {
  for (const SlotId slot : matching_.states.changes().subspan(changes_seen_)) {
    close(slot);
    if (!has_dynamic_ || !matching_.pool.slots[slot].carvable) continue;
    for (const SlotId child : matching_.pool.family_of(slot).children) {
      if (positions_[child] == kNone) continue;
      for (Column& column : room_) column.forget(positions_[child] / kWordBits);
    }
  }
  changes_seen_ = matching_.states.changes().size();
}

void Lineup::close(SlotId slot) {
  const Position position = std::exchange(positions_[slot], kNone);
  if (position == kNone) return;
  const std::size_t word = position / kWordBits;
  open_[word] &= ~bit_of(position);
  if (open_[word] == 0) open_words_[word / kWordBits] &= ~bit_of(word);
}

double Lineup::room_at(Position position, std::size_t resource) const {
  const SlotStates& states = matching_.states;
  const SlotId id = states.slot_of(states_[position]);
  const Slot& slot = matching_.pool.slots[id];
  if (slot.carvable) return states.amounts(states_[position])[resource];
  if (!slot.returns_to_parent()) return kInfinity;

  const Family& family = matching_.pool.family_of(id);
  const config::Policy& policy = matching_.policy;
  if (policy.allow_pslot_preemption.value || policy.group_reclaim.value) {
    return family.whole[resource] + kTolerance;
  }
  return states.amounts(states.current(family.parent))[resource] +
         matching_.pool.amounts[id][resource] + kTolerance;
}

const Block& Lineup::room_block(std::size_t resource, std::size_t word) {
  Column& column = room_[resource];
  if (column.block(word) == nullptr) {
    Block values;
    for (std::size_t i = 0; i < kWordBits; ++i) {
      const auto position = static_cast<Position>(word * kWordBits + i);
      values[i] = (open_[word] & bit_of(i)) != 0 ? room_at(position, resource) : -kInfinity;
    }
    fill(column, word, values);
  }
  return *column.block(word);
}

Column& Lineup::measures(const Clause& clause, const Comparison& comparison) {
  const bool by_bound = clause.source == Source::machine;
  const std::uint32_t formula = (by_bound ? comparison.bound : comparison.measure)->id;
  const auto [column, added] = measures_.try_emplace(
      {formula, clause.source, comparison.sign > 0, !by_bound && comparison.strict}, open_.size());
  if (added) footprint_ += sizeof(Block) * (1 + open_.size() / (kWordBits / 2));
  return column->second;
}

void Lineup::fill(Column& column, std::size_t word, const Block& values) {
  column.fill(word, values);
  footprint_ += sizeof(Block);
}

BandPositions& Lineup::band_positions(const HolderBands& bands) {
  if (!band_positions_)
    footprint_ += band_positions_.emplace(matching_.pool, bands, states_).bytes();
  return *band_positions_;
}

Lineup::Verdicts Lineup::verdicts(const VerdictKey& word) const {
  const auto known = verdicts_.find(word);
  return known != verdicts_.end() ? known->second : Verdicts{};
}

void Lineup::remember(const VerdictKey& word, Verdicts verdicts) {
  if (verdicts_.size() >= kMostVerdicts) {
    verdicts_.clear();
    denied_words_.clear();
  }
  if (verdicts_.insert_or_assign(word, verdicts).second)
    footprint_ += sizeof(word) + sizeof(verdicts);
  const auto [clause, jobs, index] = word;
  if ((open_[index] & ~verdicts.denied) == 0) {
    denied_words_[{clause, jobs, index / kWordBits}] |= bit_of(index);
  }
}

Word Lineup::denied_words(const VerdictKey& page) const {
  const auto known = denied_words_.find(page);
  return known != denied_words_.end() ? known->second : 0;
}

}  // namespace parley::negotiator
