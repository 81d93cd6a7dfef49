#include "negotiator/search/lineup.h"

#include <algorithm>
#include <bit>

namespace parley::negotiator {
namespace {

constexpr std::size_t kMostVerdicts = 400'000;

std::size_t words_for(std::size_t bits) { return (bits + kWordBits - 1) / kWordBits; }
Word bit_of(std::size_t index) { return Word{1} << index % kWordBits; }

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
  return states.amounts(states.current(family.parent))[resource] + slot.amounts[resource] +
         kTolerance;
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
  // A slot's clause says nothing of the slots that lack it, so its column is its own.
  const std::uint32_t owner =
      clause.source == Source::machine
          ? 2 * clause.id + static_cast<std::uint32_t>(&comparison - clause.comparisons.data())
          : comparison.measure->id;
  const auto [column, added] =
      measures_.try_emplace({owner, clause.source, comparison.sign > 0}, open_.size());
  if (added) footprint_ += sizeof(Block) * (1 + open_.size() / (kWordBits / 2));
  return column->second;
}

void Lineup::fill(Column& column, std::size_t word, const Block& values) {
  column.fill(word, values);
  footprint_ += sizeof(Block);
}

Word Lineup::sort_into_bands(std::size_t word, const HolderBands& bands) {
  bands_present_.resize(open_.size());
  band_positions_.resize(open_.size());
  auto& positions = *(band_positions_[word] = std::make_unique<std::array<Word, kWordBits>>());
  footprint_ += sizeof(positions);
  for (Word rest = open_[word]; rest != 0; rest &= rest - 1) {
    const std::size_t position = word * kWordBits + std::countr_zero(rest);
    const std::size_t band = bands.band_of(matching_.pool.slots[states_[position]].holder);
    positions[band] |= bit_of(position);
    bands_present_[word] |= bit_of(band);
  }
  return bands_present_[word];
}

Word Lineup::held_by(std::size_t word, Word bands) {
  Word held = 0;
  for (; bands != 0; bands &= bands - 1) {
    const int band = std::countr_zero(bands);
    const Word positions = (*band_positions_[word])[band] & open_[word];
    if (positions == 0) bands_present_[word] &= ~bit_of(band);
    held |= positions;
  }
  return held;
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
