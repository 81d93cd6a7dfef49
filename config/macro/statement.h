#pragma once

#include <optional>
#include <string_view>

namespace parley::config {

enum class Separator { equals, colon, block };

// "WORD [QUALIFIERS] SEPARATOR TEXT", the shape of every line but a conditional. It covers
// "A = 1", "A @=end" and "include ifexist : file". The parts are views of the line.
struct Statement {
  std::string_view word;
  std::string_view qualifiers;
  Separator separator = Separator::equals;
  std::string_view text;
};

std::optional<Statement> parse_statement(std::string_view line);

// Whether a line is plainly a statement or conditional, and so not the rest of a value.
bool begins_statement(std::string_view line);

}  // namespace parley::config
