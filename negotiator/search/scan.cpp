#include "negotiator/search/scan.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace parley::negotiator {
namespace {

// A slot's clause is worth applying in bulk only once this many slots are known to have it.
constexpr std::size_t kSlotsForBulk = 8;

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

void Scan::keep_to(Word bands, BandPositions& positions, std::span<const Position> starts) {
  bands_ = bands;
  band_positions_ = &positions;
  band_starts_ = starts;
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
    if (band_positions_ != nullptr) alive_ = band_positions_->held_by(bands_, word_, alive_);
    if (word_ == unvisited_ / kWordBits) alive_ &= bits_from(unvisited_);
    unvisited_ = static_cast<Position>((word_ + 1) * kWordBits);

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
  if (band_positions_ != nullptr) words &= words_of_bands(page);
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

Word Scan::words_of_bands(std::size_t page) const {
  Word words = 0;
  for_each_bit(bands_, [&](std::size_t band) {
    const Position start = band_starts_[band];
    if (start / kPagePositions > page) return;
    const Word ahead = start / kPagePositions < page ? ~Word{0} : bits_from(start / kWordBits);
    words |= band_positions_->words_of(band, page) & ahead;
  });
  return words;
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
  const bool yields =
      filter.column ? filter.column->yields_to_carving : filter.denial.yields_to_carving();
  if (lineup_.has_carvable() && yields) hopes_for_carve_ = true;
  return alive;
}

Word Scan::passing_comparison(const Filter& filter, std::size_t word) {
  if (filter.column->block(word) == nullptr) {
    Block figures;
    figures.fill(-kInfinity);
    for_each_bit(lineup_.open(word), [&](std::size_t bit) {
      figures[bit] = figure_at(filter, static_cast<Position>(word * kWordBits + bit));
    });
    lineup_.fill(*filter.column, word, figures);
  }
  return matching_.at_least(*filter.column->block(word), filter.denial.threshold);
}

// Infinite, and so passing, where the column cannot tell.
double Scan::figure_at(const Filter& filter, Position position) {
  const Clause& learnt = *filter.denial.clause;
  const StateId subject =
      learnt.source == Source::gate ? lineup_.state(position) : host_at(position);
  double least = kInfinity;
  const auto include = [&](const Denial& denial) {
    const double measured = matching_.memo.get(*denial.comparison->measure, shape_, subject);
    if (std::isnan(measured) || !is_binding(denial, position)) return;
    least = std::min(least, denial.comparison->figure(measured));
    filter.column->yields_to_carving |= denial.yields_to_carving();
  };
  if (learnt.source != Source::machine) {
    include(filter.denial);
    return least;
  }
  const Comparison& model = *filter.denial.comparison;
  for (const Clause* clause : matching_.clauses.of_slot(matching_.states.slot_of(subject))) {
    for (const Comparison& own : clause->comparisons) {
      if (own.bound == model.bound && own.sign == model.sign) include({clause, &own});
    }
  }
  return least;
}

Word Scan::passing_verdicts(const Clause& clause, std::size_t word, Word alive) {
  Formula& truth = *clause.truth;
  if (truth.is_changing()) return alive;
  Lineup::Verdicts verdicts = lineup_.verdicts({clause.id, truth.jobs->class_of(shape_), word});
  // A gate tends to deny whole pages, for most shapes alike, so it is worth knowing in full.
  const Word unknown =
      (clause.source == Source::gate ? lineup_.open(word) : alive) & ~verdicts.known;
  if (unknown == 0) return ~verdicts.denied;

  for_each_bit(unknown, [&](std::size_t bit) {
    const auto position = static_cast<Position>(word * kWordBits + bit);
    const auto subject = subject_of(clause, position);
    if (subject && matching_.memo.get(truth, shape_, *subject) == 0 &&
        is_binding({&clause}, position)) {
      verdicts.denied |= bit_of(bit);
    }
  });
  if (truth.is_changing()) return alive;
  verdicts.known |= unknown;
  lineup_.remember({clause.id, truth.jobs->class_of(shape_), word}, verdicts);
  return ~verdicts.denied;
}

// The ad that Requirements read at this position.
StateId Scan::host_at(Position position) const {
  const StateId state = lineup_.state(position);
  const bool dynamic = gate_ != nullptr && matching_.pool.slots[state].returns_to_parent();
  return dynamic ? matching_.pool.family_of(state).parent : state;
}

// The ad that the clause reads at this position, if it applies there.
std::optional<StateId> Scan::subject_of(const Clause& clause, Position position) {
  if (clause.source == Source::gate) return lineup_.state(position);
  const StateId state = host_at(position);
  if (clause.source == Source::job) return state;
  const Conjunction& own = matching_.clauses.of_slot(matching_.states.slot_of(state));
  return std::ranges::find(own, &clause) != own.end() ? std::optional(state) : std::nullopt;
}

// A denial that reads a parent's free resources says nothing of its dynamic slot, whose eviction
// would change them.
bool Scan::is_binding(const Denial& denial, Position position) const {
  return gate_ == nullptr || denial.clause->source == Source::gate || !denial.follows_state() ||
         !matching_.pool.slots[lineup_.state(position)].returns_to_parent();
}

std::optional<Denial> Scan::first_denial() {
  Clauses& clauses = matching_.clauses;
  const StateId state = lineup_.state(position_);
  if (gate_ != nullptr) {
    if (auto denial = clauses.first_denial(*gate_, shape_, state)) return denial;
  }
  const StateId host = host_at(position_);
  std::array sides = {&clauses.of_job(shape_), &clauses.of_slot(matching_.states.slot_of(host))};
  if (slot_denied_last_) std::swap(sides[0], sides[1]);
  for (const Conjunction* side : sides) {
    for (const Clause* clause : *side) {
      const auto denial = clauses.test(*clause, shape_, host);
      if (!denial || !is_binding(*denial, position_)) continue;
      slot_denied_last_ = clause->source == Source::machine;
      return denial;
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
  if (clause.source == Source::machine &&
      matching_.clauses.slots_denying_alike(denial) < kSlotsForBulk) {
    return;
  }

  if (filters_.size() == kMostFilters) filters_.erase(filters_.begin());
  filters_.push_back(
      {denial, denial.comparison ? &lineup_.measures(clause, *denial.comparison) : nullptr});
  // The denied slot is included, so that a word denied in full is remembered as such.
  alive_ = passing(filters_.back(), word_, alive_ | bit_of(position_)) & alive_;
  page_words_ &= words_passing(filters_.back(), page_);
}

}  // namespace parley::negotiator
