#include "config/submit/words.h"

#include <algorithm>

#include "classad/support/error.h"
#include "classad/support/text.h"

namespace parley::submit {
namespace {

// Old syntax: nothing protects white space, and a double quote needs a backslash.
Words plain_words(std::string_view text) {
  Words words;
  for (const std::string_view part : split_list(text, " \t\r\n")) {
    std::string& word = words.emplace_back();
    for (std::size_t at = 0; at < part.size(); ++at) {
      if (part[at] == '"') {
        throw Error(R"(a double quote stands within the text; write \" for one, or group words )"
                    R"(as in "-m 'two words'")");
      }
      if (part.substr(at).starts_with("\\\"")) ++at;
      word += part[at];
    }
  }
  return words;
}

}  // namespace

std::string within_double_quotes(std::string_view value) {
  std::string text;
  for (std::size_t at = 1; at < value.size(); ++at) {
    if (value[at] == '"') {
      if (++at == value.size()) return text;
      if (value[at] != '"') {
        throw Error(R"(text follows the closing double quote; write "" for a quote within)");
      }
    }
    text += value[at];
  }
  throw Error("the double quote is never closed; add one at the end");
}

Words quoted_words(std::string_view text) {
  Words words;
  bool in_word = false;
  bool in_quotes = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!in_quotes && is_space(text[at])) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (text[at] != '\'') {
      words.back() += text[at];
    } else if (in_quotes && text.substr(at).starts_with("''")) {
      words.back() += text[++at];
    } else {
      in_quotes = !in_quotes;
    }
  }
  if (in_quotes) throw Error("a single quote is never closed; for an apostrophe, write 'it''s'");
  return words;
}

void append_quoted_word(std::string& text, std::string_view word) {
  if (!text.empty()) text += ' ';
  const auto is_special = [](char c) { return c == '\'' || is_space(c); };
  const bool quoted = word.empty() || std::any_of(word.begin(), word.end(), is_special);
  if (quoted) text += '\'';
  for (const char c : word) text.append(c == '\'' ? 2 : 1, c);
  if (quoted) text += '\'';
}

Words split_arguments(std::string_view value) {
  return is_new_syntax(value) ? quoted_words(within_double_quotes(value)) : plain_words(value);
}

}  // namespace parley::submit
