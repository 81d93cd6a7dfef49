#pragma once

#include <string>
#include <string_view>

#include "classad/ad.h"
#include "classad/support/error.h"

namespace parley::classad {

// The two differ in how strings use the backslash. Old syntax is that of `-long` output,
// configuration and submit files.
enum class Syntax { old_style, new_style };

// Both throw Error for bad syntax or a passed limit. `start` is where the text begins in its file.
// Thread-safe.
Expr parse_expression(std::string_view text, Syntax syntax, const Location& start = {});
Ad parse_ad(std::string_view bracketed, const Location& start = {});

}  // namespace parley::classad
