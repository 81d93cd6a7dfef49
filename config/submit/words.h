#pragma once

#include <string>
#include <string_view>
#include <vector>

// The two syntaxes of arguments and environment. Faults throw Error, without a location.
namespace parley::submit {

using Words = std::vector<std::string>;

// A command's value is in the new syntax if it is in double quotes.
inline bool is_new_syntax(std::string_view value) { return value.starts_with('"'); }
// What stands between those quotes, where a doubled one stands for itself.
std::string within_double_quotes(std::string_view value);

// New syntax: single quotes protect white space, and a doubled one stands for itself.
Words quoted_words(std::string_view text);
void append_quoted_word(std::string& text, std::string_view word);

// The value of `arguments`, in either syntax.
Words split_arguments(std::string_view value);

}  // namespace parley::submit
