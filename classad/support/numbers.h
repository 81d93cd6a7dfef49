#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <system_error>

namespace parley {

// The number that is all of the text, whatever the locale. Empty if there is anything else, such
// as a space or a plus, and if it is out of range. A real may be "inf" or "nan".
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, fault] = std::from_chars(text.data(), end, number);
  return fault == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace parley
