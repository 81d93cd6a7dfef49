// Tests of type, conversions between types, and ifThenElse.
#include "classad/functions/conversions.h"

#include <array>
#include <cmath>
#include <cstdlib>

#include "classad/evaluation/operators.h"
#include "classad/functions/function.h"
#include "classad/literals.h"
#include "classad/times.h"
#include "classad/unparse.h"

namespace parley::classad {
namespace {

// Pays for the text before it is written, since shared parts can make it far larger than the tree.
void spend_on_text(const Expr& expr, Evaluation& evaluation) {
  constexpr std::size_t kStepsPerPart = 8;
  const Value* literal = expr.literal();
  if (literal && literal->is(Type::string)) evaluation.spend_on(literal->as_string());
  if (!evaluation.spend(kStepsPerPart)) return;
  for_each_child(expr, [&](const Expr& child) { spend_on_text(child, evaluation); });
}

template <Type type>
Value is_of_type(const Arguments& arguments) {
  return Value::boolean(arguments[0].is(type));
}

Value int_function(const Arguments& arguments) {
  const auto integer = coerce_to_integer(arguments[0]);
  return integer ? Value::integer(*integer) : Value::error();
}

Value real_function(const Arguments& arguments) {
  const auto real = coerce_to_real(arguments[0]);
  return real ? Value::real(*real) : Value::error();
}

Value string_function(const Arguments& arguments) {
  return coerce_to_string(arguments[0], arguments.evaluation);
}

Value bool_function(const Arguments& arguments) {
  const Value& value = arguments[0];
  if (value.is(Type::relative_time)) return Value::boolean(coerce_to_integer(value) != 0);
  if (!value.is(Type::string)) return truth_of(value);
  const auto word = decode_keyword(value.as_string());
  return word && word->is(Type::boolean) ? *word : Value();
}

Value if_then_else(const Arguments& arguments) {
  Value condition = truth_of(arguments[0]);
  if (!condition.is(Type::boolean)) return condition;
  return arguments.evaluation.evaluate(arguments.exprs[condition.as_boolean() ? 1 : 2],
                                       arguments.frame);
}

}  // namespace

std::optional<double> leading_real(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  const double real = std::strtod(terminated.c_str(), &end);
  return end == terminated.c_str() ? std::nullopt : std::optional(real);
}

std::optional<double> coerce_to_real(const Value& value) {
  if (value.is(Type::string)) return leading_real(value.as_string());
  if (value.is(Type::absolute_time)) return static_cast<double>(value.as_absolute_time().seconds);
  if (value.is(Type::relative_time)) return std::trunc(value.as_relative_time());
  return value.number();
}

std::optional<std::int64_t> coerce_to_integer(const Value& value) {
  if (value.is(Type::integer)) return value.as_integer();
  const auto real = coerce_to_real(value);
  return real ? std::optional(truncate_to_integer(*real)) : std::nullopt;
}

Value coerce_to_string(const Value& value, Evaluation& evaluation) {
  if (value.is(Type::string) || value.is_undefined() || value.is_error()) return value;
  if (value.is(Type::absolute_time)) {
    return Value::string(format_absolute_time(value.as_absolute_time()));
  }
  if (value.is(Type::relative_time)) {
    return Value::string(format_relative_time(std::trunc(value.as_relative_time())));
  }
  return text_as_string(evaluation.text_of(value), evaluation);
}

Value text_as_string(const Expr& expr, Evaluation& evaluation) {
  spend_on_text(expr, evaluation);
  return evaluation.spend(1) ? Value::string(unparse_as_htcondor(expr)) : Value::error();
}

std::span<const Function> conversion_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"isUndefined", "v", accepted, is_of_type<Type::undefined>},
      {"isError", "v", accepted, is_of_type<Type::error>},
      {"isBoolean", "v", accepted, is_of_type<Type::boolean>},
      {"isInteger", "v", accepted, is_of_type<Type::integer>},
      {"isReal", "v", accepted, is_of_type<Type::real>},
      {"isString", "v", accepted, is_of_type<Type::string>},
      {"isList", "v", accepted, is_of_type<Type::list>},
      {"isClassAd", "v", accepted, is_of_type<Type::ad>},
      {"isAbsTime", "v", accepted, is_of_type<Type::absolute_time>},
      {"isRelTime", "v", accepted, is_of_type<Type::relative_time>},
      {"int", "v", undefined, int_function},
      {"real", "v", undefined, real_function},
      {"string", "v", undefined, string_function},
      {"bool", "v", undefined, bool_function},
      {"ifThenElse", "vee", undefined, if_then_else},
  });
  return kFunctions;
}

}  // namespace parley::classad
