#include "negotiator/search/scan.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace parley::negotiator {
namespace {

// A slot's clause is worth applying in bulk only once this many slots are known to have it.
constexpr std::size_t kSlotsForBulk = 8;

Word bits_from(std::size_t index) { return ~Word{0} << index % kWordBits; }

}  // namespace

Scan::Scan(Matching& matching, Lineup& lineup, ShapeId shape, Position& resume,
           const Conjunction* gate)
    : matching_(matching),
      lineup_(lineup),
      shape_(shape),
      gate_(gate),
      least_piece_(matching.pricing.need(shape).piece),
      resume_(resume),
      unvisited_(resume) {}

std::optional<StateId> Scan::next() {
  pinned_ = pinned_ || !rejected_;
  const bool found = alive_ != 0 || advance_word();
  position_ =
      found ? static_cast<Position>(word_ * kWordBits + std::countr_zero(alive_)) : lineup_.size();
  if (!pinned_) resume_ = position_;
  if (!found) return std::nullopt;
  alive_ &= alive_ - 1;
  rejected_ = false;
  return lineup_.state(position_);
}

void Scan::pass_over_holders(const HolderBands& bands,
                             std::function<bool(std::size_t)> is_fair_game) {
  bands_ = &bands;
  is_fair_game_ = std::move(is_fair_game);
}

void Scan::skip_to(Position position) {
  if (position < unvisited_) {
    alive_ &= bits_from(position);
  } else {
    alive_ = 0;
    unvisited_ = position;
  }
}

bool Scan::advance_word() {
  while (unvisited_ < lineup_.size()) {
    if (const std::size_t page = unvisited_ / kPagePositions; page != page_) {
      page_ = page;
      page_words_ = words_worth_visiting(page);
    }
    const Word words = page_words_ & bits_from(unvisited_ / kWordBits);
    if (words == 0) {
      unvisited_ = static_cast<Position>((page_ + 1) * kPagePositions);
      continue;
    }
    word_ = page_ * kWordBits + std::countr_zero(words);
    alive_ = lineup_.open(word_);
    if (word_ == unvisited_ / kWordBits) alive_ &= bits_from(unvisited_);
    unvisited_ = static_cast<Position>((word_ + 1) * kWordBits);

    if (bands_ != nullptr) alive_ = of_fair_game(word_, alive_);
    if (alive_ == 0) continue;
    alive_ = with_room(word_, alive_);
    for (auto filter = filters_.rbegin(); alive_ != 0 && filter != filters_.rend(); ++filter) {
      alive_ = passing(*filter, word_, alive_);
    }
    if (alive_ != 0) return true;
  }
  return false;
}

Word Scan::words_worth_visiting(std::size_t page) {
  Word words = lineup_.open_words(page);
  for (std::size_t i = 0; lineup_.has_room_limits() && words != 0 && i < least_piece_.size(); ++i) {
    if (least_piece_[i] == 0) continue;
    words &= matching_.at_least(lineup_.room(i).largest_in_page(page), least_piece_[i]);
  }
  for (const Filter& filter : filters_) {
    if (words != 0) words &= words_passing(filter, page);
  }
  return words;
}

Word Scan::words_passing(const Filter& filter, std::size_t page) {
  if (filter.column != nullptr) {
    return matching_.at_least(filter.column->largest_in_page(page), filter.denial.threshold);
  }
  const Clause& clause = *filter.denial.clause;
  return ~lineup_.denied_words({clause.id, clause.truth->jobs->class_of(shape_), page});
}

Word Scan::of_fair_game(std::size_t word, Word alive) {
  const Word present = lineup_.bands_in(word, *bands_);
  for (Word unasked = present & ~bands_asked_; unasked != 0; unasked &= unasked - 1) {
    const int band = std::countr_zero(unasked);
    if (is_fair_game_(band)) fair_game_ |= Word{1} << band;
  }
  bands_asked_ |= present;
  if ((present & ~fair_game_) == 0) return alive;

  if (!std::exchange(pinned_, true))
    resume_ = std::max(resume_, static_cast<Position>(word * kWordBits));
  return (present & fair_game_) == 0 ? 0 : alive & lineup_.held_by(word, present & fair_game_);
}

Word Scan::with_room(std::size_t word, Word alive) {
  for (std::size_t i = 0; lineup_.has_room_limits() && alive != 0 && i < least_piece_.size(); ++i) {
    if (least_piece_[i] > 0)
      alive &= matching_.at_least(lineup_.room_block(i, word), least_piece_[i]);
  }
  return alive;
}

Word Scan::passing(const Filter& filter, std::size_t word, Word alive) {
  alive &= filter.column != nullptr ? passing_comparison(filter, word)
                                    : passing_verdicts(*filter.denial.clause, word, alive);
  if (lineup_.has_carvable() && filter.denial.yields_to_carving()) hopes_for_carve_ = true;
  return alive;
}

Word Scan::passing_comparison(const Filter& filter, std::size_t word) {
  if (filter.column->block(word) == nullptr) {
    const Comparison& comparison = *filter.denial.comparison;
    Block values;
    values.fill(-kInfinity);
    for (Word open = lineup_.open(word); open != 0; open &= open - 1) {
      const int bit = std::countr_zero(open);
      const auto position = static_cast<Position>(word * kWordBits + bit);
      values[bit] = kInfinity;  // passes, where the column cannot tell
      if (const auto subject = subject_of(*filter.denial.clause, position)) {
        const double measure = matching_.memo.get(*comparison.measure, shape_, *subject);
        if (!std::isnan(measure) && counts(filter.denial, position)) {
          values[bit] = comparison.sign * measure;
        }
      }
    }
    lineup_.fill(*filter.column, word, values);
  }
  return matching_.at_least(*filter.column->block(word), filter.denial.threshold);
}

Word Scan::passing_verdicts(const Clause& clause, std::size_t word, Word alive) {
  Formula& truth = *clause.truth;
  if (truth.is_changing()) return alive;
  Lineup::Verdicts verdicts = lineup_.verdicts({clause.id, truth.jobs->class_of(shape_), word});
  // A gate tends to deny whole pages, for most shapes alike, so it is worth knowing in full.
  const Word unknown =
      (clause.source == Source::gate ? lineup_.open(word) : alive) & ~verdicts.known;
  if (unknown == 0) return ~verdicts.denied;

  for (Word rest = unknown; rest != 0; rest &= rest - 1) {
    const int bit = std::countr_zero(rest);
    const auto position = static_cast<Position>(word * kWordBits + bit);
    const auto subject = subject_of(clause, position);
    if (subject && matching_.memo.get(truth, shape_, *subject) == 0 &&
        counts({&clause}, position)) {
      verdicts.denied |= Word{1} << bit;
    }
  }
  if (truth.is_changing()) return alive;
  verdicts.known |= unknown;
  lineup_.remember({clause.id, truth.jobs->class_of(shape_), word}, verdicts);
  return ~verdicts.denied;
}

// The ad that the clause reads at this position, if it applies there.
std::optional<StateId> Scan::subject_of(const Clause& clause, Position position) {
  StateId state = lineup_.state(position);
  if (clause.source == Source::gate) return state;
  SlotId slot = matching_.states.slot_of(state);
  if (gate_ != nullptr && matching_.pool.slots[slot].returns_to_parent()) {
    state = slot = matching_.pool.family_of(slot).parent;
  }
  if (clause.source == Source::job) return state;
  const Conjunction& own = matching_.clauses.of_slot(slot);
  return std::ranges::find(own, &clause) != own.end() ? std::optional(state) : std::nullopt;
}

bool Scan::counts(const Denial& denial, Position position) const {
  return gate_ == nullptr || denial.clause->source == Source::gate || !denial.follows_state() ||
         !matching_.pool.slots[lineup_.state(position)].returns_to_parent();
}

std::optional<Denial> Scan::first_denial() {
  Clauses& clauses = matching_.clauses;
  const StateId state = lineup_.state(position_);
  if (gate_ == nullptr) return clauses.first_denial(shape_, state);
  if (auto denial = clauses.first_denial(*gate_, shape_, state)) return denial;
  if (!matching_.pool.slots[state].returns_to_parent()) return clauses.first_denial(shape_, state);

  const SlotId parent = matching_.pool.family_of(state).parent;
  for (const Conjunction* side : {&clauses.of_job(shape_), &clauses.of_slot(parent)}) {
    for (const Clause* clause : *side) {
      const auto denial = clauses.test(*clause, shape_, parent);
      if (denial && counts(*denial, position_)) return denial;
    }
  }
  return std::nullopt;
}

bool Scan::admits() {
  const std::optional<Denial> denial = first_denial();
  if (!denial) return true;
  if (denial->is_changing()) {
    met_changing_denial_ = true;
  } else {
    reject();
    learn(*denial);
  }
  return false;
}

void Scan::learn(const Denial& denial) {
  const Clause& clause = *denial.clause;
  if (lineup_.has_carvable() && denial.yields_to_carving()) hopes_for_carve_ = true;
  if (clause.source == Source::machine && clause.slots < kSlotsForBulk) return;

  if (filters_.size() == kMostFilters) filters_.erase(filters_.begin());
  filters_.push_back(
      {denial, denial.comparison ? &lineup_.measures(clause, *denial.comparison) : nullptr});
  // The denied slot is included, so that a word denied in full is remembered as such.
  alive_ = passing(filters_.back(), word_, alive_ | Word{1} << position_ % kWordBits) & alive_;
  page_words_ &= words_passing(filters_.back(), page_);
}

}  // namespace parley::negotiator
