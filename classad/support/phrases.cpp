#include "classad/support/phrases.h"

#include <cmath>

#include <fmt/core.h>

namespace parley {

// Adding 0 turns -0 into 0.
std::string two_decimals(double figure) {
  return fmt::format("{}", std::round(figure * 100) / 100 + 0.0);
}

std::string count_of(std::size_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", count, noun) : fmt::format("{} {}", count, plural);
}

std::string quantity_of(double amount, std::string_view noun) {
  return fmt::format("{} {}{}", two_decimals(amount), noun, amount == 1 ? "" : "s");
}

}  // namespace parley
