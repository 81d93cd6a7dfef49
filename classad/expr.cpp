#include "classad/expr.h"

#include <algorithm>

#include <boost/container_hash/hash.hpp>

#include "classad/forms.h"
#include "classad/functions/function.h"

namespace parley::classad {
namespace {

// What tells a root from others of its form, children aside.
std::size_t label(const Reference& root) { return root.name.key() * 2 + (root.from_root ? 1 : 0); }
std::size_t label(const Select& root) { return root.name.key(); }
std::size_t label(const Unary& root) { return static_cast<std::size_t>(root.op); }
std::size_t label(const Binary& root) { return static_cast<std::size_t>(root.op); }
std::size_t label(const Call& root) { return root.name.key(); }
std::size_t label(const Record& root) { return hash_value(root.ad); }
template <typename Root>
std::size_t label(const Root& /*root*/) {
  return 0;
}

}  // namespace

template <typename Root, Form form>
Expr::Expr(Root root) {
  if constexpr (form == Form::call) root.function = find_function(root.name);
  auto* tree = new Tree<Root>(std::move(root));
  const auto form_bits = static_cast<std::uint64_t>(form) << Value::kExtraShift;
  held_ = Value(Type::undefined, tree, Value::kTree | form_bits);
  tree->hash = form_bits;
  tree->height = 1;
  boost::hash_combine(tree->hash, label(tree->root));
  for_each_child(*this, [tree](const Expr& child) {
    boost::hash_combine(tree->hash, hash_value(child));
    tree->height = std::max(tree->height, child.height() + 1);
  });
}

template Expr::Expr(Reference);
template Expr::Expr(Select);
template Expr::Expr(Subscript);
template Expr::Expr(Unary);
template Expr::Expr(Binary);
template Expr::Expr(Conditional);
template Expr::Expr(Call);
template Expr::Expr(List);
template Expr::Expr(Record);

bool Expr::same_tree(const Expr& other) const {
  if (form() != other.form() || node()->hash != other.node()->hash) return false;
  return visit_form(*this, [&]<typename Root>(const Root& root) {
    if constexpr (std::is_same_v<Root, Value>) {
      return root == other.held_;
    } else {
      return root == *other.as<Root>();
    }
  });
}

void Expr::expand() {
  if (held_.is(Type::ad)) {
    *this = Expr(Record{held_.as_ad()});
    return;
  }
  List list;
  for (const Value& element : held_.as_list()) list.elements.emplace_back(element);
  *this = Expr(std::move(list));
}

}  // namespace parley::classad
