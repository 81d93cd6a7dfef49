#pragma once

#include "classad/forms.h"

// What operators do with values.
namespace parley::classad {

Value operate(UnaryOperator op, const Value& operand);
// Any operator that always needs both operands, so not `&&`, `||` or `?:`.
Value operate(BinaryOperator op, const Value& left, const Value& right);

// A condition: a boolean for any number, undefined for undefined, and error for the rest.
inline Value truth_of(const Value& value) {
  if (value.is(Type::boolean) || value.is(Type::integer) || value.is(Type::real)) {
    return Value::boolean(value.is_true());
  }
  return value.is_undefined() ? Value() : Value::error();
}

// Rounds towards zero. NaN and what is out of range give the lowest integer, as HTCondor's do on
// x86-64.
std::int64_t truncate_to_integer(double real);

}  // namespace parley::classad
