#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "classad/name.h"
#include "classad/value.h"

namespace parley::classad {

// But for `literal`, each is a struct in classad/forms.h.
enum class Form : std::uint8_t {
  literal,
  reference,
  select,
  subscript,
  unary,
  binary,
  conditional,
  call,
  list,
  record,
};

// An immutable expression: a scalar literal held in place, or a shared tree. Copies are cheap, and
// may go to other threads.
class Expr {
 public:
  Expr() = default;  // undefined
  // A list or an ad becomes a tree of that form.
  explicit Expr(Value literal) : held_(std::move(literal)) {
    if (held_.is(Type::list) || held_.is(Type::ad)) expand();
  }
  // Builds a tree: Expr(Binary{BinaryOperator::less, a, b}).
  template <typename Root, Form = Root::kForm>
  explicit Expr(Root root);

  Form form() const { return static_cast<Form>(is_tree() ? held_.head_ >> Value::kExtraShift : 0); }
  // The value of a scalar literal, else null.
  const Value* literal() const { return is_tree() ? nullptr : &held_; }
  // The root as one of the forms in classad/forms.h, else null.
  template <typename Root>
  const Root* as() const {
    return form() == Root::kForm ? &static_cast<const Tree<Root>*>(node())->root : nullptr;
  }

  // The levels of the tree, 0 for a literal. The parser's limit on it makes recursion safe.
  std::size_t height() const { return is_tree() ? node()->height : 0; }

  // Equal expressions have the same structure, literals of the same type and case, and names equal
  // but for case; so they mean the same everywhere. The hash of a tree is computed once.
  friend bool operator==(const Expr& a, const Expr& b) {
    if (!a.is_tree() || !b.is_tree()) return a.held_ == b.held_;
    return a.node() == b.node() || a.same_tree(b);
  }
  friend std::size_t hash_value(const Expr& expr) {
    return expr.is_tree() ? expr.node()->hash : hash_value(expr.held_);
  }

 private:
  struct Node : Value::Shared {
    std::size_t hash = 0;
    std::size_t height = 0;
  };
  template <typename Root>
  struct Tree final : Node {
    explicit Tree(Root form) : root(std::move(form)) {}
    Root root;
  };

  bool is_tree() const { return (held_.head_ & Value::kTree) != 0; }
  const Node* node() const { return static_cast<const Node*>(held_.shared()); }
  bool same_tree(const Expr& other) const;
  void expand();

  Value held_;
};

}  // namespace parley::classad
