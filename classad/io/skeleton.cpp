#include "classad/io/skeleton.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "classad/forms.h"
#include "classad/io/scan.h"
#include "classad/literals.h"
#include "classad/support/text.h"

namespace parley::classad::io {
namespace {

// Takes in all that touches the digits, so that `5.x` or `2G` is seen not to be a plain number.
std::size_t number_size(std::string_view text) {
  std::size_t size = 1;
  for (; size < text.size(); ++size) {
    const char c = text[size];
    const bool exponent_sign = (c == '+' || c == '-') && to_lower(text[size - 1]) == 'e';
    if (!is_word_character(c) && c != '.' && !exponent_sign) break;
  }
  return size;
}

// Copies the text, piece by piece, with marks for its literals.
class Outliner {
 public:
  Outliner(std::string_view text, Syntax syntax) : text_(text), syntax_(syntax) {
    outline_.marked.reserve(2 * text.size());
  }

  std::optional<Outline> run() {
    while (at_ < text_.size()) {
      if (!step(text_.substr(at_))) return std::nullopt;
    }
    outline_.marked += text_.substr(copied_);
    return std::move(outline_);
  }

 private:
  bool step(std::string_view rest) {
    const char c = rest[0];
    if (is_digit(c)) return take_number(rest.substr(0, number_size(rest)));
    if (c == '"') return take_string(rest);
    if (c == '\'' || (c == '/' && (rest.starts_with("//") || rest.starts_with("/*")))) return false;
    at_ += std::max<std::size_t>(word_size(rest), 1);
    return true;
  }

  bool take_number(std::string_view token) {
    const std::optional<Value> number = decode_number(token);
    if (!number || (at_ > 0 && text_[at_ - 1] == '.')) return false;
    mark(token, "", number->is(Type::real) ? ".0" : "");
    return true;
  }

  bool take_string(std::string_view rest) {
    const std::optional<std::size_t> size = quoted_size(rest, syntax_);
    if (!size) return false;
    const std::string_view token = rest.substr(0, *size);
    const bool plain = token.find('\\') == npos && token.find('\0') == npos;
    // The parser joins adjacent strings.
    if (trim(rest.substr(*size)).starts_with('"')) return false;
    if (!plain && !decode_literal(token, syntax_)) return false;
    mark(token, "\"", "\"");
    return true;
  }

  // Marks count from 1, so that a minus sign shows.
  void mark(std::string_view token, std::string_view before, std::string_view after) {
    outline_.literals.push_back(token);
    const fmt::format_int position(outline_.literals.size());
    outline_.marked.append(text_, copied_, at_ - copied_).append(before);
    outline_.marked.append(position.data(), position.size()).append(after);
    at_ += token.size();
    copied_ = at_;
  }

  std::string_view text_;
  Syntax syntax_;
  Outline outline_;
  std::size_t at_ = 0;
  std::size_t copied_ = 0;
};

// The mark that a leaf holds, with its sign; 0 if it is no number or string.
double mark_of(const Expr& expr) {
  const Value* value = expr.literal();
  if (value == nullptr || value->is(Type::boolean)) return 0;
  if (!value->is(Type::string)) return value->number().value_or(0);
  return decode_number(value->as_string()).value_or(Value()).number().value_or(0);
}

}  // namespace

std::optional<Outline> outline_of(std::string_view text, Syntax syntax) {
  return Outliner(text, syntax).run();
}

std::optional<Skeleton> Skeleton::parse(const Outline& outline, Syntax syntax) {
  Skeleton skeleton;
  skeleton.syntax_ = syntax;
  skeleton.first_literals_.assign(outline.literals.begin(), outline.literals.end());
  try {
    skeleton.root_ = skeleton.analyse(parse_expression(outline.marked, syntax), outline.literals);
  } catch (const Error&) {
    return std::nullopt;  // A parse of the text itself says where the fault is.
  }
  if (skeleton.leaves_ != outline.literals.size()) return std::nullopt;
  return skeleton;
}

Skeleton::Part Skeleton::analyse(const Expr& marked, std::span<const std::string_view> literals) {
  if (const double mark = mark_of(marked); mark != 0) {
    const auto end = static_cast<std::size_t>(std::abs(mark));
    ++leaves_;
    return {leaf(literals[end - 1], mark < 0), end - 1, end, mark < 0};
  }
  Part part;
  part.expr = map_children(marked, [&](const Expr& operand) {
    const Part& child = part.children.emplace_back(analyse(operand, literals));
    if (child.end != 0) {
      part.first = part.end == 0 ? child.first : std::min(part.first, child.first);
      part.end = std::max(part.end, child.end);
    }
    return child.expr;
  });
  if (part.end == 0) part.children = std::vector<Part>();
  return part;
}

Expr Skeleton::leaf(std::string_view literal, bool negated) const {
  const std::optional<Value> value =
      negated ? decode_number("-" + std::string(literal)) : decode_literal(literal, syntax_);
  return value ? Expr(*value) : parse_expression(literal, syntax_);
}

Expr Skeleton::fill(std::span<const std::string_view> literals) const {
  std::vector<std::size_t> changes_before(literals.size() + 1);
  for (std::size_t i = 0; i < literals.size(); ++i) {
    changes_before[i + 1] = changes_before[i] + (literals[i] == first_literals_[i] ? 0 : 1);
  }
  return rebuild(root_, literals, changes_before);
}

Expr Skeleton::rebuild(const Part& part, std::span<const std::string_view> literals,
                       std::span<const std::size_t> changes_before) const {
  if (changes_before[part.first] == changes_before[part.end]) return part.expr;
  if (part.children.empty()) return leaf(literals[part.first], part.negated);
  auto child = part.children.begin();
  const auto next_child = [&](const Expr&) { return rebuild(*child++, literals, changes_before); };
  return map_children(part.expr, std::cref(next_child));
}

}  // namespace parley::classad::io
