#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "classad/io/expression_cache.h"

namespace parley::classad::io {

// The expression within a decoded JSON string of the form "/Expr(...)/". HTCondor escapes the two
// slashes, but a pass through any JSON tool drops that.
std::optional<std::string_view> expression_in(std::string_view json_string);

// What a JSON string, with its quotes, stands for; nothing if it is invalid or holds a zero byte.
std::optional<std::string> decode_json_string(std::string_view quoted);

// One JSON value as an expression. An Error is located within `text`.
Expr parse_json_value(std::string_view text, ExpressionCache& expressions);

}  // namespace parley::classad::io
