// Rounding, powers and random numbers.
#include <array>
#include <cmath>

#include "classad/evaluation/operators.h"
#include "classad/functions/conversions.h"
#include "classad/functions/function.h"

namespace parley::classad {
namespace {

double round_down(double real) { return std::floor(real); }
double round_up(double real) { return std::ceil(real); }
double round_half_to_even(double real) { return std::nearbyint(real); }

template <double (*round)(double)>
Value rounded(const Arguments& arguments) {
  if (arguments[0].is(Type::integer)) return arguments[0];
  const auto real = coerce_to_real(arguments[0]);
  return real ? Value::integer(truncate_to_integer(round(*real))) : Value::error();
}

Value power(const Arguments& arguments) {
  const auto base = coerce_to_real(arguments[0]);
  const auto exponent = coerce_to_real(arguments[1]);
  if (!base || !exponent) return Value::error();
  const double result = std::pow(*base, *exponent);
  const bool whole =
      arguments[0].is(Type::integer) && arguments[1].is(Type::integer) && *exponent >= 0;
  return whole ? Value::integer(truncate_to_integer(std::round(result))) : Value::real(result);
}

Value next_multiple(const Value& amount, const Value& unit) {
  constexpr double kNoUnit = 1e-8;
  const auto size = coerce_to_real(unit);
  if (!size) return Value::error();
  if (std::abs(*size) <= kNoUnit) return amount;
  if (!amount.is(Type::integer) || !unit.is(Type::integer)) {
    return Value::real(std::ceil(coerce_to_real(amount).value() / *size) * *size);
  }
  using enum BinaryOperator;
  const Value padded = operate(add, amount, operate(subtract, unit, Value::integer(1)));
  return operate(multiply, operate(divide, padded, unit), unit);
}

// The first step that is large enough, else a multiple of the last.
Value quantize(const Arguments& arguments) {
  const auto amount = coerce_to_real(arguments[0]);
  if (!amount) return Value::error();
  const Value& steps = arguments[1];
  if (!steps.is(Type::list)) return next_multiple(arguments[0], steps);
  Value step = Value::integer(0);
  for (std::size_t i = 0; i < Evaluation::size_of(steps); ++i) {
    step = arguments.element(steps, i);
    const auto size = coerce_to_real(step);
    if (!size) return Value::error();
    if (*size >= *amount) return step;
  }
  return next_multiple(arguments[0], step);
}

Value random_number(const Arguments& arguments) {
  const Value bound = arguments.size() == 0 ? Value::real(1) : arguments[0];
  if (bound.is(Type::integer) && bound.as_integer() > 0) {
    return Value::integer(static_cast<std::int64_t>(arguments.evaluation.draw_random() >> 1) %
                          bound.as_integer());
  }
  if (!bound.is(Type::real) || bound.as_real() <= 0) return Value::error();
  const double fraction = static_cast<double>(arguments.evaluation.draw_random() >> 11) * 0x1p-53;
  return Value::real(fraction * bound.as_real());
}

}  // namespace

std::span<const Function> number_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"floor", "v", mismatch, rounded<round_down>},
      {"ceiling", "v", mismatch, rounded<round_up>},
      {"ceil", "v", mismatch, rounded<round_up>},
      {"round", "v", mismatch, rounded<round_half_to_even>},
      {"pow", "vv", mismatch, power},
      {"quantize", "vv", mismatch, quantize},
      {"random", "|v", mismatch, random_number},
  });
  return kFunctions;
}

}  // namespace parley::classad
