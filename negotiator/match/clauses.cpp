#include "negotiator/match/clauses.h"

#include <algorithm>
#include <cmath>

#include "classad/forms.h"
#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

using classad::BinaryOperator;
using classad::Expr;
using classad::Name;

namespace {

// Collects the terms of a conjunction: it is true exactly when they all are.
class TermCollector {
 public:
  // `definition` gives the text to put in place of one of the owner's attributes, or null.
  explicit TermCollector(std::function<const Expr*(Name)> definition)
      : definition_(std::move(definition)) {}

  std::vector<Expr> collect(const Expr& expr) && {
    add(expr);
    return std::move(terms_);
  }

 private:
  static constexpr std::size_t kMostExpansions = 64;

  void add(const Expr& written) {
    const Expr& expr = classad::without_parentheses(written);
    const auto* binary = expr.as<classad::Binary>();
    if (binary != nullptr && binary->op == BinaryOperator::logical_and) {
      add(binary->left);
      add(binary->right);
    } else if (const Expr* text = expand(expr)) {
      add(*text);
    } else if (expr.literal() == nullptr || !expr.literal()->is_true()) {
      terms_.push_back(expr);
    }
  }

  // A name met again stays a term, so the evaluator is the one to find a circle.
  const Expr* expand(const Expr& expr) {
    const auto* reference = expr.as<classad::Reference>();
    if (reference == nullptr || reference->from_root || expanded_.size() == kMostExpansions ||
        std::ranges::find(expanded_, reference->name) != expanded_.end()) {
      return nullptr;
    }
    const Expr* text = definition_(reference->name);
    if (text != nullptr) expanded_.push_back(reference->name);
    return text;
  }

  std::function<const Expr*(Name)> definition_;
  std::vector<Name> expanded_;
  std::vector<Expr> terms_;
};

bool is_plain_attribute(const Expr& expr) {
  const auto* select = expr.as<classad::Select>();
  return (select != nullptr ? select->base : expr).form() == classad::Form::reference;
}

}  // namespace

bool Denial::yields_to_carving() const {
  const bool wants_more_of_a_resource = comparison != nullptr && comparison->sign > 0 &&
                                        comparison->plain_attribute &&
                                        formula().machines->attribute_count() == 1;
  return follows_state() && !wants_more_of_a_resource;
}

Clauses::Clauses(const Pool& pool, const Ads& ads, Memo& memo)
    : ads_(ads),
      memo_(memo),
      job_splitter_(memo.decides_fit(splitter(Side::job))),
      slot_splitter_(splitter(Side::machine)),
      of_slots_(pool.slots.size()) {}

Formula& Clauses::splitter(Side side) {
  const Sight sight = side == Side::job ? Sight::job_only : Sight::machine_only;
  return memo_.custom("Requirements", sight, [this, side](Pair& pair) {
    const auto definition = [&](Name name) {
      return ads_.nature(side, name) == Nature::fixed ? pair.ad(side).find(name) : nullptr;
    };
    const Expr* requirements = definition(attr().requirements);
    const auto terms = TermCollector(definition).collect(requirements ? *requirements : Expr());
    conjunctions_.push_back(
        conjunction_of(terms, side == Side::job ? Source::job : Source::machine));
    return static_cast<double>(conjunctions_.size() - 1);
  });
}

const Conjunction& Clauses::of_job(ShapeId shape) {
  if (shape >= of_jobs_.size()) of_jobs_.resize(shape + 1);
  if (of_jobs_[shape] == nullptr) {
    of_jobs_[shape] =
        &conjunctions_[static_cast<std::size_t>(memo_.get(job_splitter_, shape, kNone))];
  }
  return *of_jobs_[shape];
}

const Conjunction& Clauses::split_slot(SlotId slot) {
  of_slots_[slot] =
      &conjunctions_[static_cast<std::size_t>(memo_.get(slot_splitter_, kNone, slot))];
  slots_using_.resize(memo_.formula_count());
  for (const Clause* clause : *of_slots_[slot]) {
    ++slots_using_[clause->truth->id];
    for (const Comparison& comparison : clause->comparisons) ++slots_using_[comparison.bound->id];
  }
  return *of_slots_[slot];
}

std::size_t Clauses::slots_denying_alike(const Denial& denial) const {
  return slots_using_[(denial.comparison ? denial.comparison->bound : denial.clause->truth)->id];
}

Conjunction Clauses::gate(const Expr& condition) {
  return conjunction_of(TermCollector([](Name) { return nullptr; }).collect(condition),
                        Source::gate);
}

Clause* Clauses::gate(Formula& truth) {
  return &clauses_.emplace_back(
      Clause{static_cast<std::uint32_t>(clauses_.size()), Source::gate, &truth});
}

Conjunction Clauses::conjunction_of(std::span<const Expr> terms, Source source) {
  const Side owner = source == Source::job ? Side::job : Side::machine;
  Conjunction conjunction;
  for (const Expr& term : terms) {
    Clause*& clause = by_term_[{term, source}];
    if (clause == nullptr) {
      clause = &clauses_.emplace_back(Clause{static_cast<std::uint32_t>(clauses_.size()), source,
                                             &memo_.formula(term, owner, Meaning::truth),
                                             comparisons_in(term, owner)});
      if (source != Source::gate) {
        memo_.decides_fit(*clause->truth);
        for (const Comparison& each : clause->comparisons) memo_.decides_fit(*each.bound);
      }
    }
    conjunction.push_back(clause);
  }
  return conjunction;
}

// Either operand may turn out to be the slot's.
std::vector<Comparison> Clauses::comparisons_in(const Expr& term, Side owner) {
  const auto* binary = term.as<classad::Binary>();
  if (binary == nullptr) return {};
  const bool less = binary->op == BinaryOperator::less;
  const bool greater = binary->op == BinaryOperator::greater;
  const bool left_is_larger = greater || binary->op == BinaryOperator::greater_equal;
  if (!left_is_larger && !less && binary->op != BinaryOperator::less_equal) return {};

  std::vector<Comparison> comparisons;
  const auto add = [&](const Expr& measure, const Expr& bound, bool measure_is_larger) {
    if (measure.literal() != nullptr && owner == Side::job) return;
    comparisons.push_back({&memo_.formula(measure, owner, Meaning::exact, Sight::machine_only),
                           &memo_.formula(bound, owner, Meaning::exact, Sight::job_only),
                           measure_is_larger ? 1.0 : -1.0, less || greater,
                           is_plain_attribute(measure)});
  };
  add(binary->left, binary->right, left_is_larger);
  add(binary->right, binary->left, !left_is_larger);
  return comparisons;
}

std::optional<Denial> Clauses::test(const Clause& clause, ShapeId shape, StateId state) {
  for (const Comparison& comparison : clause.comparisons) {
    const double bound = comparison.sign * memo_.get(*comparison.bound, shape, state);
    if (std::isnan(bound)) continue;
    const double measured = memo_.get(*comparison.measure, shape, state);
    if (std::isnan(measured)) continue;
    if (comparison.figure(measured) >= bound) return std::nullopt;
    return Denial{&clause, &comparison, bound};
  }
  if (memo_.get(*clause.truth, shape, state) != 0) return std::nullopt;
  return Denial{&clause};
}

std::optional<Denial> Clauses::first_denial(const Conjunction& clauses, ShapeId shape,
                                            StateId state) {
  for (const Clause* clause : clauses) {
    if (auto denial = test(*clause, shape, state)) return denial;
  }
  return std::nullopt;
}

std::optional<Denial> Clauses::first_denial(ShapeId shape, StateId state) {
  if (auto denial = first_denial(of_job(shape), shape, state)) return denial;
  return first_denial(of_slot(ads_.origin(Side::machine, state)), shape, state);
}

}  // namespace parley::negotiator
