#pragma once

#include <map>
#include <vector>

#include "negotiator/why/scene.h"

namespace parley::negotiator::why {

// Puts pairs of a job and a slot through every test, where a cycle stops at the first that fails.
class Sieve {
 public:
  using Failures = std::vector<std::size_t>;  // the tests, ascending

  explicit Sieve(Scene& scene) : scene_(scene) {}

  Failures test(ShapeId shape, StateId state);
  // Counts candidates.
  void count(const Failures& failures, std::size_t times = 1) { outcomes_[failures] += times; }
  // Counts a slot as it is now.
  void count_now(const Failures& failures);

  Sifting result() const;

 private:
  std::size_t place_of(const Clause& clause);
  void test_resources(ShapeId shape, StateId state, Failures& failures);
  std::optional<std::pair<std::size_t, std::size_t>> conflict(
      const std::vector<Test>& tests, std::span<const std::size_t> order) const;

  Scene& scene_;
  std::vector<Test> tests_;
  boost::unordered_flat_map<const Clause*, std::size_t> of_clauses_;
  std::map<std::size_t, std::size_t> of_resources_;
  std::map<Failures, std::size_t> outcomes_;
};

}  // namespace parley::negotiator::why
