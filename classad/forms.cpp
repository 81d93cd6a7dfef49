#include "classad/forms.h"

#include <type_traits>

namespace parley::classad {
namespace {

// Serves for reading and, on a root that is not const, for replacing. Records are left to callers.
template <typename Root, typename Visit>
void visit_children(Root& root, const Visit& visit) {
  using Plain = std::remove_const_t<Root>;
  if constexpr (std::is_same_v<Plain, Select>) {
    visit(root.base);
  } else if constexpr (std::is_same_v<Plain, Subscript>) {
    visit(root.base);
    visit(root.index);
  } else if constexpr (std::is_same_v<Plain, Unary>) {
    visit(root.operand);
  } else if constexpr (std::is_same_v<Plain, Binary>) {
    visit(root.left);
    visit(root.right);
  } else if constexpr (std::is_same_v<Plain, Conditional>) {
    visit(root.condition);
    visit(root.if_true);
    visit(root.if_false);
  } else if constexpr (std::is_same_v<Plain, Call>) {
    for (auto& argument : root.arguments) visit(argument);
  } else if constexpr (std::is_same_v<Plain, List>) {
    for (auto& element : root.elements) visit(element);
  }
}

bool names_a_scope(Name name) {
  return name.keyword() != Keyword::none && name.keyword() != Keyword::current_time;
}

}  // namespace

void for_each_child(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  if (const auto* record = expr.as<Record>()) {
    for (const Attribute& attribute : record->ad.by_key()) visit(attribute.expr);
  } else {
    visit_form(expr, [&](const auto& root) { visit_children(root, visit); });
  }
}

Expr map_children(const Expr& expr, const std::function<Expr(const Expr&)>& replace) {
  if (expr.literal() || expr.as<Reference>()) return expr;
  if (const auto* record = expr.as<Record>()) {
    std::vector<Attribute> attributes = record->ad.by_key();
    for (Attribute& attribute : attributes) attribute.expr = replace(attribute.expr);
    return Expr(Record{Ad(std::move(attributes))});
  }
  return visit_form(expr, [&](auto root) {
    visit_children(root, [&](Expr& child) { child = replace(child); });
    return Expr(std::move(root));
  });
}

void for_each_reference(const Expr& expr, const std::function<void(Name)>& visit) {
  for_each_child(expr, [&](const Expr& child) { for_each_reference(child, visit); });
  if (const auto* reference = expr.as<Reference>()) {
    if (!names_a_scope(reference->name)) visit(reference->name);
  } else if (const auto* select = expr.as<Select>()) {
    visit(select->name);
  }
}

const Expr& without_parentheses(const Expr& expr) {
  const auto* unary = expr.as<Unary>();
  const bool enclosed = unary && unary->op == UnaryOperator::parentheses;
  return enclosed ? without_parentheses(unary->operand) : expr;
}

Expr chain(BinaryOperator op, std::span<const Expr> terms) {
  constexpr std::size_t kLongestRun = 16;
  if (terms.size() == 1) return terms.front();
  const std::size_t left = terms.size() > kLongestRun ? terms.size() / 2 : terms.size() - 1;
  return Expr(Binary{op, chain(op, terms.first(left)), chain(op, terms.subspan(left))});
}

}  // namespace parley::classad
