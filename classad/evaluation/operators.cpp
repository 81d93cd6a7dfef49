#include "classad/evaluation/operators.h"

#include <algorithm>
#include <compare>
#include <limits>

#include "classad/support/text.h"

namespace parley::classad {
namespace {

using Op = BinaryOperator;
using IntegerLimits = std::numeric_limits<std::int64_t>;

// Overflow is defined only without a sign.
Value wrapped(std::uint64_t bits) { return Value::integer(static_cast<std::int64_t>(bits)); }
std::uint64_t bits_of(std::int64_t integer) { return static_cast<std::uint64_t>(integer); }

bool is_whole(const Value& value) { return value.is(Type::integer) || value.is(Type::boolean); }
bool is_comparison(Op op) { return op >= Op::equal && op <= Op::greater_equal; }
bool is_arithmetic(Op op) { return op >= Op::add && op <= Op::modulo; }

Value from_order(Op op, std::partial_ordering order) {
  // clang-format off
  switch (op) {
    case Op::equal: return Value::boolean(std::is_eq(order));
    case Op::not_equal: return Value::boolean(std::is_neq(order));
    case Op::less: return Value::boolean(std::is_lt(order));
    case Op::less_equal: return Value::boolean(std::is_lteq(order));
    case Op::greater: return Value::boolean(std::is_gt(order));
    default: return Value::boolean(std::is_gteq(order));
  }
  // clang-format on
}

Value compare_values(Op op, const Value& left, const Value& right) {
  if (left.number() && right.number()) return from_order(op, *left.number() <=> *right.number());
  if (left.type() != right.type()) return Value::error();
  switch (left.type()) {
    case Type::string:
      return from_order(op, compare_ignoring_case(left.as_string(), right.as_string()) <=> 0);
    case Type::absolute_time:
      return from_order(op, left.as_absolute_time().seconds <=> right.as_absolute_time().seconds);
    case Type::relative_time:
      return from_order(op, left.as_relative_time() <=> right.as_relative_time());
    default:
      return Value::error();
  }
}

Value compare_identity(Op op, const Value& left, const Value& right) {
  if (left.type() != right.type()) return Value::boolean(op == Op::isnt);
  if (left.is(Type::list) || left.is(Type::ad)) return Value::error();
  const bool floating = left.is(Type::real) || left.is(Type::relative_time);
  const bool same = floating ? left.as_real() == right.as_real() : left == right;
  return Value::boolean(same == (op == Op::is));
}

Value integer_arithmetic(Op op, std::int64_t a, std::int64_t b) {
  if (op == Op::add) return wrapped(bits_of(a) + bits_of(b));
  if (op == Op::subtract) return wrapped(bits_of(a) - bits_of(b));
  if (op == Op::multiply) return wrapped(bits_of(a) * bits_of(b));
  if (b == 0) return Value::error();
  if (a == IntegerLimits::min() && b == -1) {
    return Value::integer(op == Op::divide ? IntegerLimits::max() : 0);
  }
  return Value::integer(op == Op::divide ? a / b : a % b);
}

Value real_arithmetic(Op op, double a, double b) {
  if (op == Op::modulo) return Value::error();
  double result = 0;
  if (op == Op::add || op == Op::subtract) {
    result = op == Op::add ? a + b : a - b;
  } else {
    result = op == Op::multiply ? a * b : a / b;
  }
  // HTCondor lets negative infinity and NaN through.
  return result == std::numeric_limits<double>::infinity() ? Value::error() : Value::real(result);
}

Value shifted_time(AbsoluteTime time, Op op, double seconds) {
  time.seconds = integer_arithmetic(op, time.seconds, truncate_to_integer(seconds)).as_integer();
  return Value::absolute_time(time);
}

Value add_times(Op op, const Value& left, const Value& right) {
  if (right.is(Type::relative_time)) {
    const double seconds = right.as_relative_time();
    if (left.is(Type::absolute_time)) return shifted_time(left.as_absolute_time(), op, seconds);
    if (!left.is(Type::relative_time)) return Value::error();
    return Value::relative_time(left.as_relative_time() + (op == Op::add ? seconds : -seconds));
  }
  if (!right.is(Type::absolute_time)) return Value::error();
  if (op == Op::add && left.is(Type::relative_time)) return add_times(op, right, left);
  if (op == Op::add || !left.is(Type::absolute_time)) return Value::error();
  return Value::relative_time(static_cast<double>(left.as_absolute_time().seconds) -
                              static_cast<double>(right.as_absolute_time().seconds));
}

Value scale_time(Op op, const Value& time, const Value& factor) {
  if (op == Op::modulo || !time.is(Type::relative_time) || !factor.number()) return Value::error();
  const double seconds = time.as_relative_time();
  return Value::relative_time(op == Op::multiply ? seconds * *factor.number()
                                                 : seconds / *factor.number());
}

Value arithmetic(Op op, const Value& left, const Value& right) {
  if (left.number() && right.number()) return real_arithmetic(op, *left.number(), *right.number());
  if (op == Op::add || op == Op::subtract) return add_times(op, left, right);
  return op == Op::multiply && left.number() ? scale_time(op, right, left)
                                             : scale_time(op, left, right);
}

// Shift counts beyond 0 to 63 do what HTCondor's do.
Value bitwise(Op op, std::int64_t a, std::int64_t b) {
  const std::int64_t count = b & 63;
  // clang-format off
  switch (op) {
    case Op::bitwise_or: return Value::integer(a | b);
    case Op::bitwise_xor: return Value::integer(a ^ b);
    case Op::bitwise_and: return Value::integer(a & b);
    case Op::shift_left: return wrapped(bits_of(a) << count);
    case Op::shift_right: return Value::integer(a >> (a < 0 ? std::clamp<std::int64_t>(b, 0, 63) : count));
    default: return wrapped(a < 0 && count == 0 && b != 0 ? 0 : bits_of(a) >> count);
  }
  // clang-format on
}

Value negated(const Value& operand) {
  if (operand.is(Type::integer)) return wrapped(0 - bits_of(operand.as_integer()));
  if (operand.is(Type::real)) return Value::real(-operand.as_real());
  if (operand.is(Type::relative_time)) return Value::relative_time(-operand.as_relative_time());
  return Value::error();
}

}  // namespace

Value operate(UnaryOperator op, const Value& operand) {
  if (op == UnaryOperator::parentheses || operand.is_undefined()) return operand;
  switch (op) {
    case UnaryOperator::logical_not:
      return operand.number() ? Value::boolean(!operand.is_true()) : Value::error();
    case UnaryOperator::bitwise_not:
      return operand.is(Type::integer) ? Value::integer(~operand.as_integer()) : Value::error();
    case UnaryOperator::minus:
      return negated(operand);
    default:
      return negated(operand).is_error() ? Value::error() : operand;
  }
}

Value operate(BinaryOperator op, const Value& left, const Value& right) {
  if (op == Op::is || op == Op::isnt) return compare_identity(op, left, right);
  if (is_whole(left) && is_whole(right)) {
    if (is_comparison(op)) return from_order(op, left.as_integer() <=> right.as_integer());
    if (is_arithmetic(op)) return integer_arithmetic(op, left.as_integer(), right.as_integer());
  }
  if (left.is_error() || right.is_error()) return Value::error();
  if (left.is_undefined() || right.is_undefined()) return {};
  if (is_comparison(op)) return compare_values(op, left, right);
  if (is_arithmetic(op)) return arithmetic(op, left, right);
  if (!left.is(Type::integer) || !right.is(Type::integer)) return Value::error();
  return bitwise(op, left.as_integer(), right.as_integer());
}

std::int64_t truncate_to_integer(double real) {
  constexpr double kBeyond = 0x1p63;
  return real > -kBeyond && real < kBeyond ? static_cast<std::int64_t>(real) : IntegerLimits::min();
}

}  // namespace parley::classad
