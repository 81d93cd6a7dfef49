#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "classad/literals.h"
#include "classad/parse.h"

namespace parley::classad::io {

// Gives what parse_expression gives, while seldom calling it: literals and lists of them are
// decoded directly, equal texts and equal clauses share one tree, and clauses that differ only in
// their numbers and strings share one parse. Remembers a bounded amount of text. Thread-safe.
class ExpressionCache {
 public:
  ExpressionCache();
  // For one that lasts: a tree takes many times the memory of its text.
  explicit ExpressionCache(std::size_t most_texts);
  ~ExpressionCache();

  // An Error is located within `text`.
  Expr parse(std::string_view text, Syntax syntax) {
    std::optional<Value> literal = decode_literal(text, syntax);
    return literal ? Expr(std::move(*literal)) : parse_tree(text, syntax);
  }

 private:
  class Trees;
  Expr parse_tree(std::string_view text, Syntax syntax);

  std::unique_ptr<Trees> old_style_;
  std::unique_ptr<Trees> new_style_;
};

}  // namespace parley::classad::io
