#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "classad/ad.h"
#include "classad/expr.h"

// The forms that an expression's root can take.
namespace parley::classad {

enum class UnaryOperator : std::uint8_t { parentheses, plus, minus, logical_not, bitwise_not };

enum class BinaryOperator : std::uint8_t {
  loose_elvis,  // `a ? : b`, which binds as loosely as a conditional
  logical_or,
  logical_and,
  bitwise_or,
  bitwise_xor,
  bitwise_and,
  equal,
  not_equal,
  is,    // =?=
  isnt,  // =!=
  less,
  less_equal,
  greater,
  greater_equal,
  shift_left,
  shift_right,
  shift_right_unsigned,
  add,
  subtract,
  multiply,
  divide,
  modulo,
  elvis,  // `a ?: b`, which binds tighter than a sign
};

struct Function;

struct Reference {  // `name`, or `.name`. MY and TARGET are references too.
  static constexpr Form kForm = Form::reference;
  Name name;
  bool from_root = false;
  bool operator==(const Reference&) const = default;
};
struct Select {  // `base.name`
  static constexpr Form kForm = Form::select;
  Expr base;
  Name name;
  bool operator==(const Select&) const = default;
};
struct Subscript {  // `base[index]`
  static constexpr Form kForm = Form::subscript;
  Expr base;
  Expr index;
  bool operator==(const Subscript&) const = default;
};
struct Unary {
  static constexpr Form kForm = Form::unary;
  UnaryOperator op;
  Expr operand;
  bool operator==(const Unary&) const = default;
};
struct Binary {
  static constexpr Form kForm = Form::binary;
  BinaryOperator op;
  Expr left;
  Expr right;
  bool operator==(const Binary&) const = default;
};
struct Conditional {  // `condition ? if_true : if_false`
  static constexpr Form kForm = Form::conditional;
  Expr condition;
  Expr if_true;
  Expr if_false;
  bool operator==(const Conditional&) const = default;
};
struct Call {  // `name(arguments)`
  static constexpr Form kForm = Form::call;
  Name name;
  std::vector<Expr> arguments;
  const Function* function = nullptr;  // Expr fills this in; null if there is no such function.
  bool operator==(const Call&) const = default;
};
struct List {  // `{elements}`
  static constexpr Form kForm = Form::list;
  std::vector<Expr> elements;
  bool operator==(const List&) const = default;
};
struct Record {  // `[name = expr; ...]`
  static constexpr Form kForm = Form::record;
  Ad ad;
  bool operator==(const Record&) const = default;
};

// Calls `visitor` with the literal's Value or with the root's form.
template <typename Visitor>
decltype(auto) visit_form(const Expr& expr, Visitor&& visitor) {
  // clang-format off
  switch (expr.form()) {
    case Form::reference: return visitor(*expr.as<Reference>());
    case Form::select: return visitor(*expr.as<Select>());
    case Form::subscript: return visitor(*expr.as<Subscript>());
    case Form::unary: return visitor(*expr.as<Unary>());
    case Form::binary: return visitor(*expr.as<Binary>());
    case Form::conditional: return visitor(*expr.as<Conditional>());
    case Form::call: return visitor(*expr.as<Call>());
    case Form::list: return visitor(*expr.as<List>());
    case Form::record: return visitor(*expr.as<Record>());
    default: return visitor(*expr.literal());
  }
  // clang-format on
}

// Both take the root's children in the order of the text; but a record keeps no such order, and its
// attributes come in order of Name::key.
void for_each_child(const Expr& expr, const std::function<void(const Expr&)>& visit);
// The same root over the children that `replace` returns.
Expr map_children(const Expr& expr, const std::function<Expr(const Expr&)>& replace);

// Visits the name of every attribute that the text of `expr` may read, in either ad, but not of
// scopes such as MY and TARGET. It cannot see a name that is computed, as in `TARGET[x]` or
// `eval(x)`.
void for_each_reference(const Expr& expr, const std::function<void(Name)>& visit);

const Expr& without_parentheses(const Expr& expr);

// Joins one or more terms with `&&` or `||`. These are associative, so a long chain is built as a
// shallow tree, as the parser builds it.
Expr chain(BinaryOperator op, std::span<const Expr> terms);

}  // namespace parley::classad
