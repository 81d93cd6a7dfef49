#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

namespace parley::negotiator::oracle {

// Seeded choices, the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool chance(int percent) { return between(1, 100) <= percent; }
  template <typename Range>
  const auto& pick(const Range& range) {
    return range[engine_() % range.size()];
  }

  // Replaces each `$name` by a random phrase of that rule, and each `<<a,b,c>>` by one of its
  // parts. The rules are in phrases.cpp.
  std::string expand(std::string_view phrase);

  // How often, in percent, a rule gives a phrase that is ill-typed or hard to analyse, and one that
  // reads an attribute which changes during the cycle.
  int oddness = 0;
  int change = 0;

 private:
  std::mt19937_64 engine_;
};

}  // namespace parley::negotiator::oracle
