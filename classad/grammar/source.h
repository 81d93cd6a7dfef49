#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "classad/parse.h"

namespace parley::classad {

// The text being parsed: what its tokens mean, and how to complain about them. Every `token` is a
// view into text(), which gives its place.
class Source {
 public:
  Source(std::string_view text, Syntax syntax, const Location& start);

  std::string_view text() const { return text_; }

  // The text as the lexer needs it, byte for byte: ASCII, and with only those backslashes that
  // escape. One grammar thus serves both syntaxes and any encoding.
  std::string masked() const;

  Value literal(std::string_view token) const;
  Name name(std::string_view token) const;

  [[noreturn]] void refuse(std::string_view token, std::string message) const;
  // `token` is empty at the end of the text.
  [[noreturn]] void refuse_unexpected(std::string_view token) const;

 private:
  std::string unquote(std::string_view token) const;

  std::string_view text_;
  Syntax syntax_;
  const Location& start_;
};

}  // namespace parley::classad
