#include "config/macro/syntax.h"

#include <algorithm>

#include <fmt/format.h>

#include "classad/support/slips.h"
#include "classad/support/text.h"

namespace parley::config {
namespace {

bool is_word_character(char c) {
  return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

}  // namespace

bool is_name_character(char c) { return is_word_character(c) || c == '.' || c == '/'; }

bool is_macro_name(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_name_character);
}

std::optional<std::string_view> after_keyword(std::string_view text, std::string_view keyword) {
  if (!starts_with_ignoring_case(text, keyword)) return std::nullopt;
  text.remove_prefix(keyword.size());
  if (!text.empty() && !is_space(text.front())) return std::nullopt;
  return trim(text);
}

std::optional<Opening> find_opening(std::string_view text, std::size_t from) {
  while ((from = text.find('$', from)) != std::string_view::npos) {
    const std::size_t dollar = from++;
    if (text.substr(from).starts_with('$')) {
      ++from;
      continue;
    }
    while (from < text.size() && is_word_character(text[from])) ++from;
    if (text.substr(from).starts_with('(')) {
      return Opening{dollar, text.substr(dollar + 1, from - dollar - 1), from + 1};
    }
  }
  return std::nullopt;
}

std::size_t find_unnested(std::string_view text, std::size_t from, std::string_view wanted) {
  std::size_t depth = 0;
  for (std::size_t i = from; i < text.size(); ++i) {
    if (depth == 0 && std::find(wanted.begin(), wanted.end(), text[i]) != wanted.end()) return i;
    if (text[i] == '(') ++depth;
    if (text[i] == ')' && depth > 0) --depth;
  }
  return std::string_view::npos;
}

bool is_among(std::string_view word, std::string_view list) {
  return std::ranges::any_of(
      split_list(list), [&](std::string_view other) { return equal_ignoring_case(word, other); });
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 100;
  const std::string_view shown = text.substr(0, kLongest);
  const std::optional<std::string> lookalike = lookalike_in(shown);
  return fmt::format("{:?}{}{}", shown, text.size() > kLongest ? "..." : "",
                     lookalike ? fmt::format(" with {}", *lookalike) : "");
}

}  // namespace parley::config
