#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "classad/support/error.h"

// What editors, other languages' habits and mixed-up files do to input, in words that name the
// cause. Every reader of users' text shares these.
namespace parley {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
std::string_view without_byte_order_mark(std::string_view text);

// Takes a line off the front, whether it ends in LF, CRLF or CR. The line comes trimmed, and
// without a byte-order mark, since files get joined end to end.
std::string_view take_line(std::string_view& text);

// Throws Error, saying what the file is, if it begins as no text does or `head` has a zero byte.
void require_text(std::string_view head, const Location& where);

// The first character that passes for an ASCII one, such as "a no-break space (U+00A0)".
// Apostrophes and dashes within prose do not count.
std::optional<std::string> lookalike_in(std::string_view text);

// Advice, if a parser that stopped `at` was tripped by a look-alike or by a comma in a number.
std::optional<std::string> slip_at(std::string_view text, std::size_t at);

// Advice, if a value that was to be one amount has a comma between digits.
std::optional<std::string> comma_slip_in(std::string_view amount);

// Advice for a number such as "16.000", which some would take for sixteen thousand.
std::optional<std::string> point_slip_in(std::string_view amount);

}  // namespace parley
