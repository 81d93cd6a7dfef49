// Size, membership and aggregates of lists.
#include <algorithm>
#include <array>

#include "classad/evaluation/operators.h"
#include "classad/functions/function.h"
#include "classad/grammar/spelling.h"

namespace parley::classad {
namespace {

Value count_value(std::size_t count) { return Value::integer(static_cast<std::int64_t>(count)); }

Value size_function(const Arguments& arguments) {
  const Value& value = arguments[0];
  if (value.is(Type::string)) return count_value(value.as_string().size());
  if (value.is(Type::list)) return count_value(Evaluation::size_of(value));
  if (!value.is(Type::ad)) return Value::error();
  return count_value(arguments.evaluation.text_of(value).as<Record>()->ad.own().size());
}

template <BinaryOperator equality>
Value member(const Arguments& arguments) {
  const Value& sought = arguments[0];
  const Value& list = arguments[1];
  const bool identical = equality == BinaryOperator::is;
  if (list.is_undefined() || (sought.is_undefined() && !identical)) return {};
  if (!list.is(Type::list) || sought.is(Type::list) || sought.is(Type::ad) ||
      (sought.is_error() && !identical)) {
    return Value::error();
  }
  for (std::size_t i = 0; i < Evaluation::size_of(list) && arguments.evaluation.spend(1); ++i) {
    if (operate(equality, arguments.element(list, i), sought).is_true()) {
      return Value::boolean(true);
    }
  }
  return Value::boolean(false);
}

struct Folded {
  Value value;  // undefined if `count` is 0
  std::size_t count = 0;
};

// Skips undefined elements. Any other that is not a number gives error.
template <typename Combine>
Folded fold_numbers(const Arguments& arguments, const Combine& combine) {
  Folded folded;
  for (std::size_t i = 0; i < Evaluation::size_of(arguments[0]); ++i) {
    const Value element = arguments.element(arguments[0], i);
    if (element.is_undefined()) continue;
    if (!element.number()) return {Value::error(), 1};
    folded.value = folded.count++ == 0 ? element : combine(folded.value, element);
  }
  return folded;
}

Value added(const Value& a, const Value& b) { return operate(BinaryOperator::add, a, b); }

Value sum(const Arguments& arguments) {
  const Folded total = fold_numbers(arguments, added);
  return total.count == 0 ? Value::integer(0) : total.value;
}

Value average(const Arguments& arguments) {
  const Folded total = fold_numbers(arguments, added);
  if (total.count == 0) return Value::integer(0);
  return operate(BinaryOperator::divide, total.value,
                 Value::real(static_cast<double>(total.count)));
}

template <BinaryOperator beats>
Value extreme(const Arguments& arguments) {
  const auto better = [](const Value& best, const Value& next) {
    const Value& winner = operate(beats, next, best).is_true() ? next : best;
    // As in arithmetic, one real makes the result real, and booleans become integers.
    const bool real = best.is(Type::real) || next.is(Type::real);
    return real ? Value::real(winner.number().value()) : Value::integer(winner.as_integer());
  };
  return fold_numbers(arguments, better).value;
}

std::optional<BinaryOperator> comparison_named(std::string_view text) {
  constexpr auto kComparisons =
      std::to_array<std::string_view>({"<", "<=", "==", "!=", ">=", ">", "is", "isnt"});
  return std::ranges::count(kComparisons, text) > 0 ? binary_operator(text) : std::nullopt;
}

// `decisive` is true for anyCompare, and false for allCompare.
template <bool decisive>
Value compare_each(const Arguments& arguments) {
  if (arguments[0].is_undefined()) return {};
  const auto op = comparison_named(arguments.string(0));
  if (!op) return Value::error();
  const Value& list = arguments[1];
  if (!list.is(Type::list)) return list.is_undefined() ? Value() : Value::error();
  for (std::size_t i = 0; i < Evaluation::size_of(list) && arguments.evaluation.spend(1); ++i) {
    const Value result = operate(*op, arguments.element(list, i), arguments[2]);
    // As in HTCondor, the first comparison that is not a boolean ends the search.
    if (!result.is(Type::boolean)) {
      return result.is_error() ? Value::error() : Value::boolean(false);
    }
    if (result.as_boolean() == decisive) return Value::boolean(decisive);
  }
  return Value::boolean(!decisive);
}

}  // namespace

std::span<const Function> list_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"size", "v", undefined, size_function},
      {"member", "vv", accepted, member<BinaryOperator::equal>},
      {"identicalMember", "vv", accepted, member<BinaryOperator::is>},
      {"sum", "l", undefined, sum},
      {"avg", "l", undefined, average},
      {"min", "l", undefined, extreme<BinaryOperator::less>},
      {"max", "l", undefined, extreme<BinaryOperator::greater>},
      {"anyCompare", "vvv", accepted, compare_each<true>},
      {"allCompare", "vvv", accepted, compare_each<false>},
  });
  return kFunctions;
}

}  // namespace parley::classad
