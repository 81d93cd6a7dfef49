#include "negotiator/placement/selector.h"

#include <array>

#include <boost/container_hash/hash.hpp>

#include "classad/forms.h"
#include "classad/unparse.h"
#include "negotiator/placement/topology.h"

namespace parley::negotiator {

using classad::BinaryOperator;
using classad::Expr;
using classad::Keyword;
using classad::Name;

namespace {

// The name in `TARGET.name` or `MY.name`.
std::optional<Name> name_under(const Expr& expr, Keyword scope) {
  const auto* select = expr.as<classad::Select>();
  const auto* base = select != nullptr ? select->base.as<classad::Reference>() : nullptr;
  if (base == nullptr || base->name.keyword() != scope) return std::nullopt;
  return select->name;
}

void copy_named_attributes(const Expr& expr, const classad::Scope& job, classad::Ad& copy) {
  if (name_under(expr, Keyword::target)) return;
  const auto* select = expr.as<classad::Select>();
  const auto* reference = expr.as<classad::Reference>();
  if (select != nullptr || reference != nullptr) {
    const Name name = select != nullptr ? select->name : reference->name;
    const Expr* own = copy.find(name) == nullptr ? job.find(name) : nullptr;
    if (own != nullptr) copy.set(name, *own);
  }
  classad::for_each_child(expr,
                          [&](const Expr& child) { copy_named_attributes(child, job, copy); });
}

classad::Ad named_part_of(const classad::Scope& job, const Expr& condition) {
  classad::Ad part;
  copy_named_attributes(condition, job, part);
  for (std::size_t known = 0; known < part.own().size();) {
    known = part.own().size();
    for (const classad::Attribute& one : part.by_key()) copy_named_attributes(one.expr, job, part);
  }
  return part;
}

const classad::Value* constant_in(const Expr& expr, const classad::Ad& owner) {
  const auto* reference = expr.as<classad::Reference>();
  const std::optional<Name> name = reference ? reference->name : name_under(expr, Keyword::my);
  const Expr* text = name ? owner.find(*name) : &expr;
  return text != nullptr ? text->literal() : nullptr;
}

std::optional<Selector::Anchor> anchor_in(const Expr& written, const classad::Ad& owner) {
  const auto* binary = classad::without_parentheses(written).as<classad::Binary>();
  if (binary == nullptr) return std::nullopt;
  if (binary->op == BinaryOperator::logical_and) {
    auto anchor = anchor_in(binary->left, owner);
    return anchor ? anchor : anchor_in(binary->right, owner);
  }
  if (binary->op != BinaryOperator::equal && binary->op != BinaryOperator::is) return std::nullopt;
  for (const auto& [subject, other] :
       {std::pair(&binary->left, &binary->right), std::pair(&binary->right, &binary->left)}) {
    const std::optional<Name> name = name_under(*subject, Keyword::target);
    const classad::Value* value = constant_in(*other, owner);
    if (name && value != nullptr && !comparable(*value).is_undefined()) {
      return Selector::Anchor{*name, comparable(*value)};
    }
  }
  return std::nullopt;
}

}  // namespace

Selector Selector::of(const std::optional<Expr>& condition, const classad::Scope& job,
                      ClusterKey cluster, std::optional<config::GroupId> group) {
  if (!condition) return {group, cluster};
  return {group, std::nullopt, condition, named_part_of(job, *condition)};
}

Selector Selector::both(const Selector& other) const {
  Selector joint = *this;
  if (other.group) joint.group = other.group;
  if (other.cluster) joint.cluster = other.cluster;
  if (!other.condition || other.condition == condition) return joint;
  joint.condition = condition ? classad::chain(BinaryOperator::logical_and,
                                               std::array{*condition, *other.condition})
                              : other.condition;
  for (const classad::Attribute& one : other.owner.own()) joint.owner.set(one.name, one.expr);
  return joint;
}

bool Selector::picks(const classad::Scope& job, ClusterKey its_cluster, config::GroupId its_group,
                     classad::Evaluator& evaluator) const {
  if ((group && *group != its_group) || (cluster && *cluster != its_cluster)) return false;
  return !condition || evaluator.evaluate(*condition, owner, &job).is_true();
}

std::optional<Selector::Anchor> Selector::anchor() const {
  return condition ? anchor_in(*condition, owner) : std::nullopt;
}

std::string to_string(const Selector& selector) {
  std::string text = selector.cluster ? "a job of its cluster"
                     : selector.group ? "a job of its group"
                                      : "a job";
  if (selector.condition) text += " where " + classad::unparse(*selector.condition);
  return text;
}

std::size_t hash_value(const Selector& selector) {
  return boost::hash_value(
      std::tie(selector.group, selector.cluster, selector.condition, selector.owner));
}

}  // namespace parley::negotiator
