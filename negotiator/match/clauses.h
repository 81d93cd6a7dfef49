#pragma once

#include <cmath>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "negotiator/match/memo.h"

namespace parley::negotiator {

// A reading of a clause as `sign * measure >= threshold`, where the measure comes from the slot and
// the threshold from the job. It holds for those ads that make both formulas a number.
struct Comparison {
  Formula* measure = nullptr;
  Formula* bound = nullptr;
  double sign = 1;
  bool strict = false;
  bool plain_attribute = false;  // the measure is only a name

  // The figure that must be at least `sign * bound`.
  double figure(double measured) const {
    return strict ? std::nextafter(sign * measured, -kInfinity) : sign * measured;
  }
};

enum class Source : std::uint8_t {
  job,      // part of a job's Requirements
  machine,  // part of the Requirements of the slots that have it
  gate,     // a condition for eviction, read in the claimed slot
};

// One term of a conjunction.
struct Clause {
  std::uint32_t id = 0;
  Source source = Source::job;
  Formula* truth = nullptr;
  std::vector<Comparison> comparisons;
};

using Conjunction = std::vector<Clause*>;

// A clause that does not hold, and how that was decided.
struct Denial {
  const Clause* clause = nullptr;
  const Comparison* comparison = nullptr;
  double threshold = 0;

  const Formula& formula() const { return comparison ? *comparison->measure : *clause->truth; }
  bool follows_state() const { return formula().machines->follows_state(); }
  bool is_changing() const { return formula().is_changing(); }
  // Whether a carve might lift it, as it does `TARGET.Cpus <= 4` but never `TARGET.Cpus >= 4`.
  bool yields_to_carving() const;
};

// Splits Requirements at `&&`, through references such as START, into clauses that all ads share.
class Clauses {
 public:
  Clauses(const Pool& pool, const Ads& ads, Memo& memo);

  const Conjunction& of_job(ShapeId shape);
  const Conjunction& of_slot(SlotId slot) {
    return of_slots_[slot] != nullptr ? *of_slots_[slot] : split_slot(slot);
  }
  Conjunction gate(const classad::Expr& condition);
  Clause* gate(Formula& truth);

  std::optional<Denial> test(const Clause& clause, ShapeId shape, StateId state);
  std::optional<Denial> first_denial(const Conjunction& clauses, ShapeId shape, StateId state);
  // Tests both Requirements.
  std::optional<Denial> first_denial(ShapeId shape, StateId state);

  // How many of the slots met so far have the denying clause or, for a comparison, any clause that
  // holds the same bound against a figure of their own.
  std::size_t slots_denying_alike(const Denial& denial) const;

  std::size_t size() const { return clauses_.size(); }

 private:
  Formula& splitter(Side side);
  const Conjunction& split_slot(SlotId slot);
  Conjunction conjunction_of(std::span<const classad::Expr> terms, Source source);
  std::vector<Comparison> comparisons_in(const classad::Expr& term, Side owner);

  const Ads& ads_;
  Memo& memo_;
  std::deque<Clause> clauses_;
  boost::unordered_flat_map<std::pair<classad::Expr, Source>, Clause*> by_term_;
  std::deque<Conjunction> conjunctions_;
  Formula& job_splitter_;  // These two give a place in conjunctions_.
  Formula& slot_splitter_;
  std::vector<const Conjunction*> of_slots_;
  std::vector<const Conjunction*> of_jobs_;
  std::vector<std::uint32_t> slots_using_;  // by formula
};

}  // namespace parley::negotiator
