#include "config/macro/functions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include <fmt/printf.h>

#include "classad/support/text.h"
#include "classad/unparse.h"
#include "config/macro/expander.h"
#include "config/macro/file_parts.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

using classad::Type;
using classad::Value;

// Whether `format` is printf text with just one conversion, of one of `types` and a modest width.
bool has_one_conversion(std::string_view format, std::string_view types) {
  constexpr std::size_t kMostDigits = 3;
  const auto skip = [&format](std::string_view characters, std::size_t most) {
    format.remove_prefix(std::min({format.find_first_not_of(characters), format.size(), most}));
  };
  int conversions = 0;
  for (std::size_t mark = 0; (mark = format.find('%')) != std::string_view::npos;) {
    format.remove_prefix(mark + 1);
    if (!format.starts_with('%')) {
      skip("-+ #0", format.size());
      skip("0123456789", kMostDigits);
      skip(".", 1);
      skip("0123456789", kMostDigits);
      skip("l", 2);
      if (format.empty() || types.find(format.front()) == std::string_view::npos) return false;
      ++conversions;
    }
    format.remove_prefix(1);
  }
  return conversions == 1;
}

// One use of a function. An argument is the name of a macro, or else stands for itself.
class Call {
 public:
  Call(std::string_view name, std::string_view body, Expander& expander)
      : name_(name), body_(body), expander_(expander) {}

  Expander& expander() const { return expander_; }
  std::string_view body() const { return body_; }
  std::string_view first() const { return trim(body_.substr(0, find_unnested(body_, 0, ","))); }
  std::optional<std::string_view> rest() const {
    const std::size_t comma = find_unnested(body_, 0, ",");
    return comma == std::string_view::npos ? std::nullopt : std::optional(body_.substr(comma + 1));
  }

  [[noreturn]] void fail(std::string_view message) const {
    expander_.fail(
        fmt::format("in {}, {}", excerpt(fmt::format("${}({})", name_, body_)), message));
  }

  std::string text(std::string_view argument) const {
    std::optional<std::string> named = expander_.value_of(argument);
    return named ? std::move(*named) : expander_.expand_within(argument);
  }

  // HTCondor ends the arguments at the first ')', so these would stop a real pool.
  std::string_view unnested(std::string_view argument) const {
    if (argument.find('(') == std::string_view::npos) return argument;
    fail("an argument holds parentheses or $(X); put that text in a macro and give its name");
  }

  Value number(std::string_view argument) const {
    const std::string source = text(unnested(argument));
    const std::optional<Value> value = expander_.evaluate(source);
    if (value && value->number()) return *value;
    fail(fmt::format(
        "{} is not a number; give a number, or the name of a macro that evaluates to one",
        excerpt(source)));
  }

  std::int64_t integer(std::string_view argument) const {
    const Value value = number(argument);
    if (value.type() == Type::integer) return value.as_integer();
    const double real = *value.number();
    if (std::abs(real) < 0x1p63) return static_cast<std::int64_t>(real);
    fail(fmt::format("{} does not fit an integer; use $REAL", real));
  }

  template <typename T>
  std::string formatted(const T& value, std::string_view usual, std::string_view types) const {
    const std::string format(rest().value_or(usual));
    if (!has_one_conversion(format, types)) {
      fail(fmt::format("the format needs one conversion, such as {}, under 1,000 wide", usual));
    }
    return fmt::sprintf(format, value);
  }

 private:
  std::string_view name_;
  std::string_view body_;
  Expander& expander_;
};

std::string call_int(const Call& call) {
  return call.formatted(call.integer(call.first()), "%d", "diouxXc");
}

std::string call_real(const Call& call) {
  const std::string text = call.formatted(*call.number(call.first()).number(), "%.16G", "eEfFgG");
  return call.rest() && text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string call_string(const Call& call) {
  std::string text = call.text(call.first());
  const std::optional<Value> value = call.expander().evaluate(text);
  if (value && value->type() == Type::string) text = value->as_string();
  return call.formatted(text, "%s", "s");
}

std::string call_eval(const Call& call) {
  const std::string source = call.text(trim(call.body()));
  const std::optional<Value> value = call.expander().evaluate(source);
  if (!value) return {};
  if (value->type() == Type::string) return std::string(value->as_string());
  if (value->type() == Type::real || value->type() == Type::list) {
    // HTCondor spells these as its string() does.
    const auto spelled = call.expander().evaluate("string(" + classad::unparse(*value) + ")");
    if (spelled && spelled->type() == Type::string) return std::string(spelled->as_string());
  }
  return classad::unparse(*value);
}

std::string call_substr(const Call& call) {
  const std::vector<std::string_view> numbers = split_list(call.rest().value_or(""), ",");
  if (numbers.empty() || numbers.size() > 2) call.fail("write $SUBSTR(NAME,START[,LENGTH])");
  std::string text = call.expander().value_of(call.unnested(call.first())).value_or("");
  // A negative position counts from the end.
  const auto position = [&](std::string_view argument) {
    const auto size = static_cast<std::int64_t>(text.size());
    const std::int64_t offset = call.integer(argument);
    return std::clamp<std::int64_t>(offset < 0 ? size + offset : offset, 0, size);
  };
  text.erase(0, position(numbers[0]));
  if (numbers.size() == 2) text.resize(position(numbers[1]));
  return text;
}

std::string call_choice(const Call& call) {
  const std::int64_t index = call.integer(call.first());
  std::string list = call.expander().expand_within(call.rest().value_or(""));
  if (list.find(',') == std::string::npos) {
    const std::optional<std::string> named = call.expander().value_of(trim(list));
    if (!named) call.fail("give several items, or the name of a macro that lists them");
    list = *named;
  }
  const std::vector<std::string_view> items = split_list(list, ",");
  if (index < 0 || index >= std::ssize(items)) {
    call.fail(fmt::format("there is no item {} among {}; count from 0", index, items.size()));
  }
  return std::string(items[index]);
}

std::string call_random_choice(const Call& call) {
  const std::string list = call.expander().expand_within(call.body());
  const std::optional<std::string> named = call.expander().value_of(trim(list));
  const auto items = named ? split_list(*named) : split_list(list, ",");
  if (items.empty()) call.fail("give at least one item");
  return std::string(items[call.expander().host().random() % items.size()]);
}

std::string call_random_integer(const Call& call) {
  constexpr std::string_view kUsage =
      "write $RANDOM_INTEGER(LEAST,MOST[,STEP]), with LEAST up to MOST and STEP above 0";
  const std::vector<std::string_view> numbers = split_list(call.body(), ",");
  if (numbers.size() < 2 || numbers.size() > 3) call.fail(kUsage);
  const std::int64_t least = call.integer(numbers[0]);
  const std::int64_t most = call.integer(numbers[1]);
  const std::int64_t step = numbers.size() == 3 ? call.integer(numbers[2]) : 1;
  if (least > most || step < 1) call.fail(kUsage);

  // Unsigned, since the range may not fit a signed integer.
  const auto origin = static_cast<std::uint64_t>(least);
  const std::uint64_t last = (static_cast<std::uint64_t>(most) - origin) / step;
  std::uint64_t steps = call.expander().host().random();
  if (last < std::numeric_limits<std::uint64_t>::max()) steps %= last + 1;
  return std::to_string(static_cast<std::int64_t>(origin + steps * step));
}

std::string call_basename(const Call& call) {
  std::string name = file_parts(call.text(call.first()), "nx", call.expander().host());
  const std::string suffix = to_lower(trim(call.rest().value_or("")));
  if (to_lower(name).ends_with(suffix)) name.resize(name.size() - suffix.size());
  return name;
}

std::string call_dirname(const Call& call) {
  return file_parts(call.text(trim(call.body())), "p", call.expander().host());
}

struct Function {
  std::string_view name;
  std::string (*run)(const Call&);
};

constexpr std::array kFunctions = {
    Function{"BASENAME", call_basename},
    Function{"CHOICE", call_choice},
    Function{"DIRNAME", call_dirname},
    Function{"EVAL", call_eval},
    Function{"INT", call_int},
    Function{"RANDOM_CHOICE", call_random_choice},
    Function{"RANDOM_INTEGER", call_random_integer},
    Function{"REAL", call_real},
    Function{"STRING", call_string},
    Function{"SUBSTR", call_substr},
};

const Function* find_function(std::string_view name) {
  for (const Function& function : kFunctions) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

}  // namespace

bool is_function(std::string_view name) {
  return find_function(name) != nullptr ||
         (name.starts_with('F') && are_file_part_letters(name.substr(1)));
}

std::string call_function(std::string_view name, std::string_view arguments, Expander& expander) {
  const Call call(name, arguments, expander);
  if (const Function* function = find_function(name)) return function->run(call);
  return file_parts(call.text(trim(arguments)), name.substr(1), expander.host());
}

}  // namespace parley::config
