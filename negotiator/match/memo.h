#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "negotiator/match/pair.h"
#include "negotiator/match/partition.h"

namespace parley::negotiator {

// Which ads a formula is shown. A one-sided formula is NaN wherever it needs more than the
// unchanging attributes of that side; so where it is a number, that number holds for every partner.
enum class Sight : std::uint8_t { both, job_only, machine_only };

// How a value becomes a number.
enum class Meaning : std::uint8_t {
  truth,   // 1 or 0
  rank,    // 0 if no number
  amount,  // 0 if undefined; infinite if negative or no number
  exact,   // NaN unless comparing it as a double gives the language's answer
};

double number_for(const classad::Value& value, Meaning meaning);

// A number computed from a job and a slot, with the classes of ads that are known to share it.
struct Formula {
  using Key = std::uint64_t;  // a class of jobs and a class of slots

  std::uint32_t id = 0;
  Sight sight = Sight::both;
  std::function<double(Pair&)> compute;
  std::string text;
  std::uint64_t salt = 0;  // so that two formulas do not draw the same random numbers
  Partition* jobs = nullptr;
  Partition* machines = nullptr;
  boost::unordered_flat_map<Key, double> results;
  Key last_key = ~Key{0};
  double last_result = 0;
  std::size_t evaluations = 0;
  std::size_t reuses = 0;
  bool reported = false;
  bool decides_fit = false;

  bool is_changing() const { return jobs->is_changing() || machines->is_changing(); }
};

// Evaluates each formula once for each pair of classes. The classes come from what evaluations
// really read: one that reads something new splits them, and ids of the old classes go out of use.
// No analysis of the text is involved, so this holds for eval(), TARGET[x] and all the rest.
class Memo {
 public:
  Memo(const Pool& pool, const Ads& ads, Shapes& shapes, const Reading& reading);

  // Equal arguments give the same formula.
  Formula& formula(const classad::Expr& expr, Side owner, Meaning meaning,
                   Sight sight = Sight::both);
  Formula& custom(std::string text, Sight sight, std::function<double(Pair&)> compute);

  // A one-sided formula ignores the other subject.
  double get(Formula& formula, ShapeId shape, StateId state) {
    const Formula::Key key = key_of(formula, shape, state);
    return key == formula.last_key ? formula.last_result : look_up(formula, key, shape, state);
  }

  // Does on several threads what get() would do for each state. Not for custom formulas.
  void prepare(Formula& formula, ShapeId shape, std::span<const StateId> states);

  // Says that the formula has a part in whether a job fits a slot, and returns it.
  Formula& decides_fit(Formula& formula);

  // Shapes of one class fit the same slots, as far as any have been tested. Empty if a fit may
  // depend on usage.
  std::optional<ClassId> fit_class(ShapeId shape);

  std::size_t formula_count() const { return formulas_.size(); }
  const std::vector<classad::Name>& machine_names_read() const { return machine_names_.list(); }
  void report(Work& work) const;

 private:
  static Formula::Key key_of(const Formula& formula, ShapeId shape, StateId state) {
    return Formula::Key{formula.jobs->class_of(shape)} << 32 | formula.machines->class_of(state);
  }
  void keep(Formula& formula, Formula::Key key, double result);
  double look_up(Formula& formula, Formula::Key key, ShapeId shape, StateId state);
  double evaluate(Formula& formula, ShapeId shape, StateId state);
  Pair pair_for(const Formula& formula, ShapeId shape, StateId state, unsigned worker);
  bool learn(Formula& formula, const Pair& pair);
  void warn_of_abort(Formula& formula, classad::Abort abort, ShapeId shape, StateId state);

  const Pool& pool_;
  const Ads& ads_;
  Shapes& shapes_;
  const Reading& reading_;
  std::deque<classad::Evaluator> evaluators_;  // one a thread
  Partition jobs_;
  Partition machines_;
  std::deque<Formula> formulas_;
  boost::unordered_flat_map<std::tuple<classad::Expr, Side, Meaning, Sight>, Formula*> by_expr_;
  std::size_t results_kept_ = 0;
  NameSet machine_names_;

  std::vector<const Formula*> fit_news_;  // those that have read more since fit_class() last looked
  Partition* fit_classes_ = &jobs_;
  bool fit_is_changing_ = false;
};

}  // namespace parley::negotiator
