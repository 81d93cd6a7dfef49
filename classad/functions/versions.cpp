// Comparing version strings, in which runs of digits count as numbers.
#include <algorithm>
#include <array>

#include "classad/evaluation/operators.h"
#include "classad/functions/conversions.h"
#include "classad/functions/function.h"
#include "classad/literals.h"

namespace parley::classad {
namespace {

struct DigitRun {
  std::int64_t digits;
  std::int64_t leading_zeros;  // The last digit is never one.
};

DigitRun digit_run_at(std::string_view text, std::size_t start) {
  const char* begin = text.begin() + start;
  const char* end = std::find_if_not(begin, text.end(), is_digit);
  const char* significant = std::find_if(begin, end, [](char c) { return c != '0'; });
  return {end - begin, std::min(significant - begin, std::max<std::ptrdiff_t>(end - begin - 1, 0))};
}

// More leading zeros come first, as in a fraction. The size of the result is HTCondor's too.
std::int64_t compare_versions(std::string_view a, std::string_view b) {
  if (a == b) return 0;
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const auto letter = [at](std::string_view text) { return at < text.size() ? text[at] : '\0'; };
  const std::int64_t by_letter =
      static_cast<signed char>(letter(a)) - static_cast<signed char>(letter(b));

  const std::size_t start = a.substr(0, at).find_last_not_of("0123456789") + 1;
  const DigitRun in_a = digit_run_at(a, start);
  const DigitRun in_b = digit_run_at(b, start);
  if (in_a.digits == 0 || in_b.digits == 0) return by_letter;
  if (in_a.leading_zeros != in_b.leading_zeros) return in_b.leading_zeros - in_a.leading_zeros;
  return in_a.leading_zeros == 0 && in_a.digits != in_b.digits ? in_a.digits - in_b.digits
                                                               : by_letter;
}

Value version_order(const Value& a, const Value& b, Evaluation& evaluation) {
  const Value left = coerce_to_string(a, evaluation);
  const Value right = coerce_to_string(b, evaluation);
  if (!left.is(Type::string) || !right.is(Type::string)) return Value::error();
  return Value::integer(compare_versions(left.as_string(), right.as_string()));
}

Value versioncmp(const Arguments& arguments) {
  return version_order(arguments[0], arguments[1], arguments.evaluation);
}

template <BinaryOperator relation>
Value versions_relate(const Arguments& arguments) {
  return operate(relation, versioncmp(arguments), Value::integer(0));
}

Value version_in_range(const Arguments& arguments) {
  if (arguments[1].is_undefined() || arguments[2].is_undefined()) return {};
  const Value low = version_order(arguments[1], arguments[0], arguments.evaluation);
  const Value high = version_order(arguments[0], arguments[2], arguments.evaluation);
  if (low.is_error() || high.is_error()) return Value::error();
  return Value::boolean(low.as_integer() <= 0 && high.as_integer() <= 0);
}

}  // namespace

std::span<const Function> version_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"versioncmp", "vv", undefined, versioncmp},
      {"versionLT", "vv", undefined, versions_relate<BinaryOperator::less>},
      {"versionLE", "vv", undefined, versions_relate<BinaryOperator::less_equal>},
      {"versionEQ", "vv", undefined, versions_relate<BinaryOperator::equal>},
      {"versionGE", "vv", undefined, versions_relate<BinaryOperator::greater_equal>},
      {"versionGT", "vv", undefined, versions_relate<BinaryOperator::greater>},
      {"version_in_range", "vvv", accepted, version_in_range},
  });
  return kFunctions;
}

}  // namespace parley::classad
