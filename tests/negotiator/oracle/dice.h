#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "classad/ad.h"

namespace parley::negotiator::oracle {

// An attribute or knob, how often in percent it is set, and the phrase for its value.
struct Trait {
  std::string_view name;
  int percent = 0;
  std::string_view phrase;
};
using Traits = std::vector<Trait>;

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

  // Sets some of the traits, each `rarity` times less often than it says.
  void give(classad::Ad& ad, const Traits& traits, int rarity = 1);
  std::string knob_lines(const Traits& traits, std::string_view suffix = {});

  // How often, in percent, a rule gives a phrase that is ill-typed or hard to analyse, and one that
  // reads an attribute which changes during the cycle.
  int oddness = 0;
  int change = 0;

 private:
  std::mt19937_64 engine_;
};

}  // namespace parley::negotiator::oracle
