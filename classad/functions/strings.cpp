// Joining, cutting and comparing strings.
#include <algorithm>
#include <array>

#include "classad/functions/conversions.h"
#include "classad/functions/function.h"
#include "classad/functions/string_list.h"
#include "classad/support/text.h"

namespace parley::classad {
namespace {

Value concatenate(const Arguments& arguments) {
  std::string text;
  for (const Expr& argument : arguments.exprs) {
    Value part = coerce_to_string(arguments.evaluation.evaluate(argument, arguments.frame),
                                  arguments.evaluation);
    if (!part.is(Type::string)) return part;
    if (!arguments.evaluation.spend_on(part.as_string())) return Value::error();
    text += part.as_string();
  }
  return Value::string(text);
}

// Skips undefined items, but gives undefined if there is nothing else.
template <typename ItemAt>
Value join_items(const Value& separator, std::size_t count, const ItemAt& item_at,
                 Evaluation& evaluation) {
  if (separator.is_error()) return Value::error();
  const std::string_view between = separator.is_undefined() ? "" : separator.as_string();
  std::string text;
  bool any_undefined = separator.is_undefined();
  bool any_defined = false;
  for (std::size_t i = 0; i < count; ++i) {
    const Value item = coerce_to_string(item_at(i), evaluation);
    if (item.is_error() || !evaluation.spend_on(between)) return Value::error();
    (item.is_undefined() ? any_undefined : any_defined) = true;
    if (item.is_undefined()) continue;
    if (!text.empty()) text += between;
    text += item.as_string();
  }
  return any_undefined && !any_defined ? Value() : Value::string(text);
}

// join(list), join(separator, list) or join(separator, item...).
Value join(const Arguments& arguments) {
  if (arguments.size() == 0) return Value::string("");
  Evaluation& evaluation = arguments.evaluation;
  const Value& last = arguments.values.back();
  const bool of_list = arguments.size() <= 2 && last.is(Type::list);
  const Value separator = of_list && arguments.size() == 1
                              ? Value::string("")
                              : coerce_to_string(arguments[0], evaluation);
  const auto item_at = [&](std::size_t i) {
    return of_list ? arguments.element(last, i) : arguments[i + 1];
  };
  return join_items(separator, of_list ? Evaluation::size_of(last) : arguments.size() - 1, item_at,
                    evaluation);
}

// A negative offset counts from the end, and a negative length leaves that much off the end.
Value substring(const Arguments& arguments) {
  const auto place = [](std::string_view text, std::int64_t offset) {
    const auto size = static_cast<std::int64_t>(text.size());
    return static_cast<std::size_t>(
        std::clamp<std::int64_t>(offset < 0 ? size + offset : offset, 0, size));
  };
  std::string_view text = arguments.string(0);
  text.remove_prefix(place(text, arguments[1].as_integer()));
  if (arguments.size() == 3) text = text.substr(0, place(text, arguments[2].as_integer()));
  return Value::string(text);
}

char upper_case_letter(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }
char lower_case_letter(char c) { return to_lower(c); }

template <char (*change)(char)>
Value change_case(const Arguments& arguments) {
  const Value original = coerce_to_string(arguments[0], arguments.evaluation);
  if (original.is_error()) return Value::error();
  std::string text(original.as_string());
  for (char& c : text) c = change(c);
  return Value::string(text);
}

int compare_with_case(std::string_view a, std::string_view b) { return a.compare(b); }

template <int (*compare)(std::string_view, std::string_view)>
Value compare_strings(const Arguments& arguments) {
  const Value left = coerce_to_string(arguments[0], arguments.evaluation);
  const Value right = coerce_to_string(arguments[1], arguments.evaluation);
  if (left.is_error() || right.is_error()) return Value::error();
  return Value::integer(std::clamp(compare(left.as_string(), right.as_string()), -1, 1));
}

// An empty part counts only where a separator other than white space repeats the last such one.
Value split(const Arguments& arguments) {
  const std::string_view text = arguments.string(0);
  const CharacterSet separators(arguments.string(1, ", \t"));
  std::vector<Value> parts;
  std::size_t start = 0;
  char last_separator = '\0';
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!separators.contains(text[at])) continue;
    if (!arguments.evaluation.spend(1)) return Value::error();
    if (at > start || text[at] == last_separator) {
      parts.push_back(Value::string(text.substr(start, at - start)));
    }
    if (!is_space(text[at])) last_separator = text[at];
    start = at + 1;
  }
  if (start < text.size()) parts.push_back(Value::string(text.substr(start)));
  return Value::list(std::move(parts));
}

// A name without `@` is the part numbered `lone`.
template <std::size_t lone>
Value split_at_sign(const Arguments& arguments) {
  const std::string_view name = arguments.string(0);
  if (const std::size_t at = name.find('@'); at != std::string_view::npos) {
    return Value::list({Value::string(name.substr(0, at)), Value::string(name.substr(at + 1))});
  }
  std::vector<Value> parts(2, Value::string(""));
  parts[lone] = arguments[0];
  return Value::list(std::move(parts));
}

}  // namespace

std::span<const Function> string_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"strcat", "|e*", accepted, concatenate},
      {"join", "|v*", accepted, join},
      {"substr", "si|i", undefined, substring},
      {"toUpper", "v", undefined, change_case<upper_case_letter>},
      {"toLower", "v", undefined, change_case<lower_case_letter>},
      {"strcmp", "vv", undefined, compare_strings<compare_with_case>},
      {"stricmp", "vv", undefined, compare_strings<compare_ignoring_case>},
      {"split", "s|s", mismatch, split},
      {"splitUserName", "s", mismatch, split_at_sign<0>},
      {"splitSlotName", "s", mismatch, split_at_sign<1>},
  });
  return kFunctions;
}

}  // namespace parley::classad
