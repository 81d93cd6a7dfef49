#include "classad/io/clauses.h"

#include <algorithm>

#include "classad/literals.h"
#include "classad/support/text.h"

namespace parley::classad::io {
namespace {

// Positions in a text that are within no bracket or string.
struct OuterLevel {
  std::vector<std::size_t> ors;
  std::vector<std::size_t> ands;
  std::size_t groups = 0;  // of brackets
};

std::optional<OuterLevel> outer_level_of(std::string_view text, Syntax syntax) {
  OuterLevel outer;
  std::ptrdiff_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const char next = at + 1 < text.size() ? text[at + 1] : ' ';
    if (c == '\'' || (c == '/' && (next == '/' || next == '*'))) return std::nullopt;
    if (c == '"') {
      const std::optional<std::size_t> size = quoted_size(text.substr(at), syntax);
      if (!size) return std::nullopt;
      at += *size - 1;
    } else if (c == '(' || c == '[' || c == '{') {
      if (depth++ == 0) ++outer.groups;
    } else if (c == ')' || c == ']' || c == '}') {
      --depth;
    } else if (depth == 0 && c == next && (c == '|' || c == '&')) {
      (c == '|' ? outer.ors : outer.ands).push_back(at++);
    }
  }
  return outer;
}

Clauses cut_at(std::string_view text, BinaryOperator op, const std::vector<std::size_t>& places) {
  Clauses clauses{op};
  std::size_t start = 0;
  for (const std::size_t place : places) {
    clauses.texts.push_back(trim(text.substr(start, place - start)));
    start = place + 2;
  }
  clauses.texts.push_back(trim(text.substr(start)));
  return clauses;
}

// Only these bind more loosely than `||`.
bool is_conditional(const Expr& expr) {
  const auto* binary = expr.as<Binary>();
  return binary ? binary->op == BinaryOperator::loose_elvis : expr.as<Conditional>() != nullptr;
}

}  // namespace

std::optional<Clauses> split_clauses(std::string_view text, Syntax syntax) {
  const std::optional<OuterLevel> outer = outer_level_of(text, syntax);
  if (!outer) return std::nullopt;
  if (!outer->ors.empty()) return cut_at(text, BinaryOperator::logical_or, outer->ors);
  if (!outer->ands.empty()) return cut_at(text, BinaryOperator::logical_and, outer->ands);
  if (outer->groups != 1 || !text.starts_with('(') || !text.ends_with(')')) return std::nullopt;
  return Clauses{.texts = {trim(text.substr(1, text.size() - 2))}};
}

std::optional<Expr> join_clauses(const Clauses& clauses, const std::vector<Expr>& parsed) {
  if (clauses.op && std::ranges::any_of(parsed, is_conditional)) return std::nullopt;
  Expr whole = clauses.op ? chain(*clauses.op, parsed)
                          : Expr(Unary{UnaryOperator::parentheses, parsed.front()});
  return whole.height() < kDeepestNesting ? std::optional(std::move(whole)) : std::nullopt;
}

}  // namespace parley::classad::io
