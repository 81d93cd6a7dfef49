#pragma once

#include <memory>
#include <string_view>

#include "classad/parse.h"

namespace parley::classad::io {

// Gives what parse_expression gives, while seldom calling it: literals and lists of them are
// decoded directly, equal texts share one tree, and texts that differ only in their numbers and
// strings share one parse. Remembers a bounded amount of text. Thread-safe.
class ExpressionCache {
 public:
  ExpressionCache();
  ~ExpressionCache();

  // An Error is located within `text`.
  Expr parse(std::string_view text, Syntax syntax);

 private:
  class Trees;
  std::unique_ptr<Trees> old_style_;
  std::unique_ptr<Trees> new_style_;
};

}  // namespace parley::classad::io
