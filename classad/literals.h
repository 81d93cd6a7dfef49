#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "classad/parse.h"

// What the text of a literal means. The parser and the readers of ad files share these rules.
namespace parley::classad {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The whole of `text` as an integer or a real, with an optional minus sign; nothing if it is not
// one. An integer beyond 64 bits is 0, as in HTCondor.
std::optional<Value> decode_number(std::string_view text);

// `true`, `false`, `undefined` or `error`, in any case.
std::optional<Value> decode_keyword(std::string_view text);

// Whether the backslash at `text[at]`, within quotes, keeps the next character from closing them.
bool escapes_next(std::string_view text, std::size_t at, Syntax syntax);

// The size, with both quotes, of the quoted text that opens `text`; nothing if it is not closed. In
// old syntax a quote that ends the line closes the string even after a backslash, so `text` must
// reach the end of the line.
std::optional<std::size_t> quoted_size(std::string_view text, Syntax syntax);

// What `body`, the text between the quotes, stands for; nothing if that holds a zero byte.
std::optional<std::string> decode_string(std::string_view body, Syntax syntax, char quote = '"');

// The whole of `text` as one number, keyword or string. Nothing means only that the parser must
// decide.
std::optional<Value> decode_literal(std::string_view text, Syntax syntax);

}  // namespace parley::classad
