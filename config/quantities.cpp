#include "config/quantities.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "classad/support/text.h"

namespace parley::config {
namespace {

// Takes digits, perhaps with a point, off the front of the text.
std::optional<double> take_decimal(std::string_view& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  double number = 0;
  const auto result = std::from_chars(text.data(), text.data() + digits, number);
  if (result.ec != std::errc() || result.ptr != text.data() + digits) return std::nullopt;
  text = trim(text.substr(digits));
  return number;
}

std::optional<std::int64_t> rounded_up(double number) {
  if (number >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(std::ceil(number));
}

std::optional<double> take_time_unit(std::string_view& text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({
      {"s sec secs second seconds", 1},
      {"m min mins minute minutes", 60},
      {"h hr hrs hour hours", 3600},
      {"d day days", 86'400},
      {"w week weeks", 604'800},
  });
  const std::string word = to_lower(text.substr(0, text.find_first_of("0123456789. \t")));
  text = trim(text.substr(word.size()));
  for (const auto& [spellings, seconds] : kUnits) {
    if (std::ranges::count(split_list(spellings), word) > 0) return seconds;
  }
  return std::nullopt;
}

std::optional<double> seconds_with_units(std::string_view text) {
  double total = 0;
  for (bool first = true; first || !text.empty(); first = false) {
    const std::optional<double> number = take_decimal(text);
    if (first && text.empty()) return number;
    const std::optional<double> unit = take_time_unit(text);
    if (!number || !unit) return std::nullopt;
    total += *number * *unit;
  }
  return total;
}

std::optional<double> seconds_on_a_clock(std::string_view text) {
  std::vector<std::string_view> parts = split_list(text, ":");
  if (parts.size() != 3 || std::ranges::count(text, ':') != 2) return std::nullopt;
  double total = 0;
  for (std::string_view& part : parts) {
    const std::optional<double> number = take_decimal(part);
    if (!number || !part.empty()) return std::nullopt;
    total = total * 60 + *number;
  }
  return total;
}

}  // namespace

std::optional<std::int64_t> parse_size(std::string_view text, SizeUnit unit) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> number = take_decimal(text);
  if (!number) return std::nullopt;
  if (text.empty()) return rounded_up(*number);

  const std::string suffix = to_lower(text);
  const std::size_t letter = std::string_view("kmgt").find(suffix.front());
  const std::string_view rest = std::string_view(suffix).substr(1);
  if (letter == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
    return std::nullopt;
  }
  return rounded_up(
      std::ldexp(*number, 10 * (static_cast<int>(letter) + 1 - static_cast<int>(unit))));
}

std::optional<std::int64_t> parse_duration(std::string_view text) {
  constexpr double kNoise = 1e-9;  // 1.1 hours is a shade above 3,960 seconds in binary
  text = trim(text);
  const bool clock = text.find(':') != std::string_view::npos;
  const std::optional<double> seconds = clock ? seconds_on_a_clock(text) : seconds_with_units(text);
  return seconds ? rounded_up(*seconds - kNoise) : std::nullopt;
}

}  // namespace parley::config
