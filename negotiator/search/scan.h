#pragma once

#include <optional>

#include <boost/container/static_vector.hpp>

#include "negotiator/search/lineup.h"

namespace parley::negotiator {

// Walks a lineup for one shape. When a clause denies one slot, the scan goes on to apply it to 64
// slots at a time, so it pays only for the clauses that matter and the words that it reaches.
//
// The Requirements for a dynamic slot are those of its parent, as far as they do not depend on the
// parent's free resources. The caller tests them again once it knows the victims.
class Scan {
 public:
  // Starts at `resume`, and moves that past the slots that can never serve the shape.
  Scan(Matching& matching, Lineup& lineup, ShapeId shape, Position& resume,
       const Conjunction* gate = nullptr);

  // Visits only the claims of these bands, and skips most that lie before the band's own start.
  void keep_to(Word bands, BandPositions& positions, std::span<const Position> starts);

  // The next slot that no bulk test rules out.
  std::optional<StateId> next();
  // Whether the gate and both Requirements hold for that slot.
  bool admits();
  // That slot can never serve the shape, for a reason of the caller's.
  void reject() { rejected_ = true; }

  bool rejected() const { return rejected_; }

  Position position() const { return position_; }
  void skip_to(Position position);

  // Whether a partitionable slot was denied that might be admitted after a carve.
  bool hopes_for_carve() const { return hopes_for_carve_; }
  // Whether a slot was denied by a clause that reads usage or the pass.
  bool met_changing_denial() const { return met_changing_denial_; }

 private:
  struct Filter {
    Denial denial;
    Column* column = nullptr;  // for a comparison
  };
  static constexpr std::size_t kMostFilters = 12;

  bool advance_word();
  Word words_worth_visiting(std::size_t page);
  Word words_passing(const Filter& filter, std::size_t page);
  Word words_of_bands(std::size_t page) const;
  Word with_room(std::size_t word, Word alive);
  Word passing(const Filter& filter, std::size_t word, Word alive);
  Word passing_comparison(const Filter& filter, std::size_t word);
  double figure_at(const Filter& filter, Position position);
  Word passing_verdicts(const Clause& clause, std::size_t word, Word alive);

  std::optional<Denial> first_denial();
  void learn(const Denial& denial);
  StateId host_at(Position position) const;
  std::optional<StateId> subject_of(const Clause& clause, Position position);
  bool is_binding(const Denial& denial, Position position) const;

  Matching& matching_;
  Lineup& lineup_;
  ShapeId shape_;
  const Conjunction* gate_;
  const Amounts& least_piece_;
  boost::container::static_vector<Filter, kMostFilters> filters_;

  Word bands_ = 0;
  BandPositions* band_positions_ = nullptr;
  std::span<const Position> band_starts_;
  bool slot_denied_last_ = false;

  Position& resume_;
  bool pinned_ = false;   // a slot behind us may yet serve
  bool rejected_ = true;  // the current slot never will
  bool hopes_for_carve_ = false;
  bool met_changing_denial_ = false;

  Position position_ = kNone;
  Position unvisited_;  // where the next word begins
  std::size_t page_ = kNone;
  Word page_words_ = 0;
  std::size_t word_ = 0;
  Word alive_ = 0;
};

}  // namespace parley::negotiator
