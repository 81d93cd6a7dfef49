#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Users' text may hold any bytes.
namespace parley {

// Each byte that is not part of a UTF-8 character becomes U+FFFD.
std::string valid_utf8(std::string_view text);

// One line that is safe on a terminal: control characters, marks that reorder text, and bytes that
// are not UTF-8 are spelt as escapes such as \x1b.
std::string printable(std::string_view text);

// The terminal columns that printable text takes.
std::size_t display_width(std::string_view text);

// Printable text in at most `width` columns, with "…" in place of its middle if it needs more.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace parley
