#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "classad/ad.h"
#include "classad/support/error.h"

namespace parley::classad {

// The two differ in how strings use the backslash. Old syntax is that of `-long` output,
// configuration and submit files.
enum class Syntax { old_style, new_style };

constexpr std::size_t kLongestText = std::size_t{4} << 20;  // bytes
constexpr std::size_t kMostTokens = 500'000;
constexpr std::size_t kDeepestNesting = 1000;  // of brackets; twice this with right operands
// A chain such as `a + b + c` adds a level with each term, but chains of `&&` or `||` hardly any.
constexpr std::size_t kTallestTree = 5000;

// Both throw Error for bad syntax or a passed limit. `start` is where the text begins in its file.
// Thread-safe, but calls take turns.
Expr parse_expression(std::string_view text, Syntax syntax, const Location& start = {});
Ad parse_ad(std::string_view bracketed, const Location& start = {});

}  // namespace parley::classad
