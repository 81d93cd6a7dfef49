#include "negotiator/match/memo.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include "classad/support/parallel.h"
#include "classad/unparse.h"
#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/attributes.h"

namespace parley::negotiator {
namespace {

constexpr std::size_t kMostResults = 2'000'000;  // about 60 MB; past it, all are forgotten
constexpr std::size_t kTrialEvaluations = 256;
constexpr std::size_t kEvaluationsPerReuse = 2;
constexpr std::size_t kEvaluationsPerThread = 1024;
constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

bool within(const WatchedAd& ad, const Partition& partition) {
  return std::ranges::all_of(ad.reads(), [&](classad::Name name) { return partition.has(name); });
}

std::string_view why_unshared(const Formula& formula) {
  if (formula.is_changing()) return "reads usage or the pass, which change during the cycle";
  if (formula.jobs->has(attr().whole_ad) || formula.machines->has(attr().whole_ad)) {
    return "calls random() or reads a whole ad";
  }
  return {};
}

}  // namespace

double number_for(const classad::Value& value, Meaning meaning) {
  const double number = value.number().value_or(kNoNumber);
  switch (meaning) {
    case Meaning::truth:
      return value.is_true() ? 1 : 0;
    case Meaning::rank:
      return std::isnan(number) ? 0 : number;
    case Meaning::amount:
      if (value.is_undefined()) return 0;
      return number >= 0 ? number : kInfinity;
    default:
      return std::abs(number) < 0x1p53 && !value.is(classad::Type::boolean) ? number : kNoNumber;
  }
}

Memo::Memo(const Pool& pool, const Ads& ads, Shapes& shapes, const Reading& reading)
    : pool_(pool),
      ads_(ads),
      shapes_(shapes),
      reading_(reading),
      jobs_(ads, Side::job),
      machines_(ads, Side::machine) {
  for (unsigned i = 0; i < reading.threads; ++i) evaluators_.emplace_back(reading.now);
}

Formula& Memo::formula(const classad::Expr& expr, Side owner, Meaning meaning, Sight sight) {
  Formula*& known = by_expr_[{expr, owner, meaning, sight}];
  if (known == nullptr) {
    known = &custom(classad::unparse(expr), sight, [expr, owner, meaning](Pair& pair) {
      return number_for(pair.value(expr, owner), meaning);
    });
  }
  return *known;
}

Formula& Memo::custom(std::string text, Sight sight, std::function<double(Pair&)> compute) {
  const std::uint64_t salt = boost::hash_value(text);
  return formulas_.emplace_back(Formula{static_cast<std::uint32_t>(formulas_.size()), sight,
                                        std::move(compute), std::move(text), salt, &jobs_,
                                        &machines_});
}

Formula& Memo::decides_fit(Formula& formula) {
  if (!std::exchange(formula.decides_fit, true)) fit_news_.push_back(&formula);
  return formula;
}

std::optional<ClassId> Memo::fit_class(ShapeId shape) {
  for (const Formula* formula : std::exchange(fit_news_, {})) {
    fit_classes_ = &fit_classes_->with(*formula->jobs);
    fit_is_changing_ = fit_is_changing_ || formula->is_changing();
  }
  return fit_is_changing_ ? std::nullopt : std::optional(fit_classes_->class_of(shape));
}

double Memo::look_up(Formula& formula, Formula::Key key, ShapeId shape, StateId state) {
  if (const auto known = formula.results.find(key); known != formula.results.end()) {
    formula.last_result = known->second;
    ++formula.reuses;
  } else {
    formula.last_result = evaluate(formula, shape, state);
    key = key_of(formula, shape, state);
    // A carved state is seldom met again, unless by other shapes with this very formula.
    const bool wasted =
        state >= pool_.slots.size() && formula.machines->follows_state() &&
        formula.evaluations > kTrialEvaluations + kEvaluationsPerReuse * formula.reuses;
    if (!wasted) keep(formula, key, formula.last_result);
  }
  formula.last_key = key;
  return formula.last_result;
}

void Memo::keep(Formula& formula, Formula::Key key, double result) {
  if (++results_kept_ > kMostResults) {
    for (Formula& each : formulas_) each.results = decltype(each.results)();
    results_kept_ = 0;
  }
  formula.results.emplace(key, result);
}

Pair Memo::pair_for(const Formula& formula, ShapeId shape, StateId state, unsigned worker) {
  if (formula.sight == Sight::machine_only) return {ads_, evaluators_[worker], kNone, state, 0};
  if (formula.sight == Sight::job_only) return {ads_, evaluators_[worker], shape, kNone, 0};
  std::size_t seed = formula.salt + reading_.now;
  boost::hash_combine(seed, shapes_[shape].sample);
  boost::hash_combine(seed, ads_.origin(Side::machine, state));
  return {ads_, evaluators_[worker], shape, state, seed};
}

double Memo::evaluate(Formula& formula, ShapeId shape, StateId state) {
  Pair pair = pair_for(formula, shape, state, 0);
  const double result = formula.compute(pair);
  ++formula.evaluations;
  if (pair.aborted() != classad::Abort::none) warn_of_abort(formula, pair.aborted(), shape, state);
  return learn(formula, pair) ? result : kNoNumber;
}

// Splits the formula's classes by what was read. False if it needed what it may not see.
bool Memo::learn(Formula& formula, const Pair& pair) {
  bool in_sight = true;
  for (const Side side : {Side::job, Side::machine}) {
    const Sight own_sight = side == Side::job ? Sight::job_only : Sight::machine_only;
    Partition*& classes = side == Side::job ? formula.jobs : formula.machines;
    for (const classad::Name name : pair.ad(side).reads()) {
      if (formula.sight != Sight::both &&
          (formula.sight != own_sight || ads_.nature(side, name) == Nature::changing)) {
        in_sight = false;
      } else if (!classes->has(name)) {
        classes = &classes->with(name);
        side == Side::job ? shapes_.note_read(name) : machine_names_.add({&name, 1});
        if (formula.decides_fit) fit_news_.push_back(&formula);
      }
    }
  }
  return in_sight;
}

void Memo::prepare(Formula& formula, ShapeId shape, std::span<const StateId> states) {
  if (reading_.threads == 1 || states.size() < 2 * kEvaluationsPerThread) return;
  get(formula, shape, states.front());  // Most of what it reads is known after this.
  if (formula.is_changing()) return;

  struct Task {
    StateId state;
    Formula::Key key;
    std::optional<double> result;
  };
  std::vector<Task> tasks;
  boost::unordered_flat_set<Formula::Key> met;
  for (const StateId state : states) {
    const Formula::Key key = key_of(formula, shape, state);
    if (met.insert(key).second && !formula.results.contains(key)) tasks.push_back({state, key});
  }
  // Workers change nothing shared. An evaluation that has more to teach is left for get().
  for_each_range(tasks.size(), reading_.threads, kEvaluationsPerThread,
                 [&](unsigned worker, std::size_t begin, std::size_t end) {
                   for (Task& task : std::span(tasks).subspan(begin, end - begin)) {
                     Pair pair = pair_for(formula, shape, task.state, worker);
                     const double result = formula.compute(pair);
                     if (pair.aborted() == classad::Abort::none &&
                         within(pair.ad(Side::job), *formula.jobs) &&
                         within(pair.ad(Side::machine), *formula.machines)) {
                       task.result = result;
                     }
                   }
                 });

  for (const Task& task : tasks) {
    if (task.result) keep(formula, task.key, *task.result);
  }
  formula.evaluations += tasks.size();
}

void Memo::warn_of_abort(Formula& formula, classad::Abort abort, ShapeId shape, StateId state) {
  if (formula.sight != Sight::both || std::exchange(formula.reported, true)) return;
  const Job& job = *pool_.jobs[shapes_[shape].sample].job;
  const Machine& machine = *pool_.slots[ads_.origin(Side::machine, state)].machine;
  AdCursor cursor(reading_.now);
  for (const classad::Ad* ad : {&job.ad, &machine.ad}) {
    cursor.move_to(*ad);
    if (cursor.circular_attribute()) return;  // It had its warning when it was read.
  }
  constexpr std::size_t kShown = 60;
  reading_.warnings.push_back(
      {{},
       fmt::format("job {} with slot {}: `{}{}` {}, so it is an error", job.id.text(), machine.name,
                   formula.text.substr(0, kShown), formula.text.size() > kShown ? "..." : "",
                   abort == classad::Abort::circular ? "reads a circular attribute"
                                                     : "takes too much work to evaluate")});
}

void Memo::report(Work& work) const {
  for (const Formula& formula : formulas_) {
    work.evaluations += formula.evaluations;
    if (const std::string_view cause = why_unshared(formula); !cause.empty()) {
      work.fallbacks.push_back({formula.text, std::string(cause), formula.evaluations});
    }
  }
  std::ranges::stable_sort(work.fallbacks, std::greater(), &Work::Fallback::evaluations);
}

}  // namespace parley::negotiator
