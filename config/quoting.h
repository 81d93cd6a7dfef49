#pragma once

#include <optional>
#include <string_view>

#include "classad/ad.h"

// Quotes decide a value's type, and a value of the wrong type is passed over as if it were absent.
namespace parley::config {

enum class Wanted { number, truth, expression, text };

// A complaint and its remedy, if `expr` has quotes too many or too few to be what is wanted. A bare
// word is in order if `ad` defines it.
std::optional<std::string_view> quoting_slip(const classad::Expr& expr, Wanted wanted,
                                             const classad::Ad& ad = {});

}  // namespace parley::config
