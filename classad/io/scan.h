#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "classad/io/form.h"
#include "classad/literals.h"

// Finds the outline of an ad file without parsing it. A search that runs off the text gives npos.
namespace parley::classad::io {

inline constexpr std::size_t npos = std::string_view::npos;

constexpr bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}

// How many letters, digits and underscores `text` begins with.
constexpr std::size_t word_size(std::string_view text) {
  std::size_t size = 0;
  while (size < text.size() && is_word_character(text[size])) ++size;
  return size;
}

// The size of the name that a line of the long form begins with. Sites coin names from hosts, paths
// and devices, and HTCondor prints them without quotes.
std::size_t long_name_size(std::string_view line);

// The line without byte-order marks before it or space around it.
std::string_view strip_line(std::string_view line);

// Each of these looks at the start of a stripped line.
bool is_comment(std::string_view line);
// What HTCondor's tools print between ads, such as "-- Schedd: ..." and "*** Offset = ...".
bool is_title(std::string_view line);

// The first position from `from` that is not space or comment; the text's size if there is none.
// Stops at a comment that the text does not finish.
std::size_t skip_space(std::string_view text, std::size_t from);
// Likewise, and passes over titles and byte-order marks.
std::size_t skip_between_ads(std::string_view text, std::size_t from);

// The position after the quote that closes the one at `from`, with backslash escapes.
std::size_t skip_quoted(std::string_view text, std::size_t from);

// The first `separator`, or closing bracket, that is in no string, comment or inner bracket.
std::size_t find_delimiter(std::string_view text, std::size_t from, char separator);

// The message for a fault `at`: `otherwise`, unless the cause is a character that an editor may not
// show, or a comma in a number.
std::string explain_stray(std::string_view text, std::size_t at, std::string otherwise);

// The form of a file that begins with `head`. Throws Error, with no file, if that is not text.
FileForm detect_form(std::string_view head);

}  // namespace parley::classad::io
