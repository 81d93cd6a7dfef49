#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "classad/forms.h"
#include "classad/parse.h"

namespace parley::classad::io {

// A text as the operands of its outermost `||`, or else of its outermost `&&`; or as the one text
// within its parentheses. Policies are mostly new combinations of the same clauses.
struct Clauses {
  std::optional<BinaryOperator> op;
  std::vector<std::string_view> texts;
};

// Nothing if the text has no such shape, or has a comment or a quoted name.
std::optional<Clauses> split_clauses(std::string_view text, Syntax syntax);

// What the whole text parses to, given what its clauses do; nothing if only the parser can tell.
std::optional<Expr> join_clauses(const Clauses& clauses, const std::vector<Expr>& parsed);

}  // namespace parley::classad::io
