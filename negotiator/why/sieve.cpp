#include "negotiator/why/sieve.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

namespace parley::negotiator::why {

Sieve::Failures Sieve::test(ShapeId shape, StateId state) {
  Matching& matching = scene_.matching();
  Failures failures;
  for (const Conjunction* clauses : {&matching.clauses.of_job(shape),
                                     &matching.clauses.of_slot(matching.states.slot_of(state))}) {
    for (const Clause* clause : *clauses) {
      const std::size_t place = place_of(*clause);
      if (matching.clauses.test(*clause, shape, state)) failures.push_back(place);
    }
  }
  if (!matching.pricing.price(shape, state)) test_resources(shape, state, failures);
  std::ranges::sort(failures);
  failures.erase(std::unique(failures.begin(), failures.end()), failures.end());
  return failures;
}

std::size_t Sieve::place_of(const Clause& clause) {
  const auto [known, added] = of_clauses_.try_emplace(&clause, tests_.size());
  if (added) {
    const Test::Of of = clause.source == Source::job ? Test::Of::job : Test::Of::machine;
    tests_.push_back({of, clause.truth->text});
  }
  return known->second;
}

// Names the resources that a piece which does not fit is short of.
void Sieve::test_resources(ShapeId shape, StateId state, Failures& failures) {
  Matching& matching = scene_.matching();
  for (const Carver::Rule& rule : scene_.pool().carver_of(matching.states.slot_of(state)).rules) {
    Formula& amount = matching.memo.formula(rule.amount, Side::machine, Meaning::amount);
    const double asked = matching.memo.get(amount, shape, state);
    if ((asked == 0 ? rule.if_zero : asked) <= matching.states.amounts(state)[rule.resource]) {
      continue;
    }
    const auto [known, added] = of_resources_.try_emplace(rule.resource, tests_.size());
    if (added) {
      tests_.push_back({Test::Of::resources, fmt::format("enough {}", rule.name.text())});
    }
    failures.push_back(known->second);
  }
}

void Sieve::count_now(const Failures& failures) {
  for (const std::size_t place : failures) ++tests_[place].removes_now;
}

Sifting Sieve::result() const {
  Sifting sifting;
  std::vector<Test> tests = tests_;
  for (const auto& [failures, times] : outcomes_) {
    sifting.candidates += times;
    if (failures.empty()) sifting.passed += times;
    if (failures.size() == 1) tests[failures.front()].alone += times;
    for (const std::size_t place : failures) tests[place].removes += times;
  }

  std::vector<std::size_t> order(tests.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t place) {
    const Test& test = tests[place];
    return test.of == Test::Of::job ? std::tuple(true, std::size_t{0}, std::size_t{0})
                                    : std::tuple(false, test.removes, test.removes_now);
  });
  const auto removes_all = [&](const Test& test) { return test.removes == sifting.candidates; };
  if (sifting.passed == 0 && std::ranges::none_of(tests, removes_all)) {
    sifting.conflict = conflict(tests, order);
  }
  sifting.tests.reserve(tests.size());
  for (const std::size_t place : order) sifting.tests.push_back(std::move(tests[place]));
  return sifting;
}

// Gives places in `order`. Only the first 64 tests that remove anything are tried.
std::optional<std::pair<std::size_t, std::size_t>> Sieve::conflict(
    const std::vector<Test>& tests, std::span<const std::size_t> order) const {
  std::vector<std::size_t> suspects;
  std::vector<std::uint64_t> bits(tests.size());
  for (std::size_t i = 0; i < order.size() && suspects.size() < 64; ++i) {
    if (tests[order[i]].removes == 0) continue;
    bits[order[i]] = std::uint64_t{1} << suspects.size();
    suspects.push_back(i);
  }
  std::vector<std::uint64_t> masks;
  for (const auto& [failures, times] : outcomes_) {
    std::uint64_t& mask = masks.emplace_back();
    for (const std::size_t place : failures) mask |= bits[place];
  }
  for (std::size_t second = 1; second < suspects.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      const std::uint64_t pair = std::uint64_t{1} << first | std::uint64_t{1} << second;
      if (std::ranges::all_of(masks, [&](std::uint64_t mask) { return (mask & pair) != 0; })) {
        return std::pair(suspects[first], suspects[second]);
      }
    }
  }
  return std::nullopt;
}

}  // namespace parley::negotiator::why
