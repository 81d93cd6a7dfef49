#pragma once

#include <optional>
#include <string_view>

#include "classad/evaluation/evaluation.h"

// The conversions of int(), real() and string(), which other functions apply to their arguments.
namespace parley::classad {

// The number that starts `text`, as strtod reads it.
std::optional<double> leading_real(std::string_view text);

std::optional<double> coerce_to_real(const Value& value);
std::optional<std::int64_t> coerce_to_integer(const Value& value);
// Undefined and error stay as they are.
Value coerce_to_string(const Value& value, Evaluation& evaluation);
Value text_as_string(const Expr& expr, Evaluation& evaluation);

}  // namespace parley::classad
