#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classad/parse.h"

namespace parley::classad::io {

// An expression's text, taken apart.
struct Outline {
  // Each number and string is replaced by its position among them, written in the same type.
  std::string marked;
  std::vector<std::string_view> literals;
};

// Nothing where only the parser can tell what the literals are: near a comment, an odd number or
// a string that is not valid.
std::optional<Outline> outline_of(std::string_view text, Syntax syntax);

// Builds, without parsing, any expression whose outline has one marked text. The grammar sees only
// the kinds of tokens, so all such texts parse to one tree but for its leaves, and the marks say
// which literal belongs at which leaf.
class Skeleton {
 public:
  // Nothing if the marked text does not parse, or does not keep each literal as a leaf.
  static std::optional<Skeleton> parse(const Outline& outline, Syntax syntax);

  // Equal to a parse of the outlined text. Subtrees whose literals are those of the first outline
  // are shared.
  Expr fill(std::span<const std::string_view> literals) const;

 private:
  struct Part {
    Expr expr;              // with the first outline's literals
    std::size_t first = 0;  // it holds literals first..end
    std::size_t end = 0;
    bool negated = false;  // a leaf that took in a minus sign
    std::vector<Part> children;
  };

  Part analyse(const Expr& marked, std::span<const std::string_view> literals);
  Expr leaf(std::string_view literal, bool negated) const;
  Expr rebuild(const Part& part, std::span<const std::string_view> literals,
               std::span<const std::size_t> changes_before) const;

  Syntax syntax_ = Syntax::new_style;
  std::vector<std::string> first_literals_;
  Part root_;
  std::size_t leaves_ = 0;
};

}  // namespace parley::classad::io
