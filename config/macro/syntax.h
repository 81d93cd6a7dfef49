#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// The small pieces of syntax that the parts of the macro language share.
namespace parley::config {

// Letters, digits, '_', '.' and '/'.
bool is_name_character(char c);
bool is_macro_name(std::string_view text);

// The trimmed rest of `text`, if it starts with `keyword` in any case as a whole word.
std::optional<std::string_view> after_keyword(std::string_view text, std::string_view keyword);

// The "$(" or "$FUNCTION(" that may begin a reference.
struct Opening {
  std::size_t dollar = 0;
  std::string_view function;
  std::size_t body = 0;  // just after the parenthesis
};

// Passes over "$$(", which is left for match time.
std::optional<Opening> find_opening(std::string_view text, std::size_t from);

// The first of `wanted` that stands outside parentheses opened after `from`, or npos.
std::size_t find_unnested(std::string_view text, std::size_t from, std::string_view wanted);

// Whether a list such as "a, b c" has the word, in any case.
bool is_among(std::string_view word, std::string_view list);

// A user's text for a message: quoted, escaped and cut short, with any look-alike in it named.
std::string excerpt(std::string_view text);

}  // namespace parley::config
