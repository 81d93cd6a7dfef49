// Matching and replacing by regular expression.
#include <array>

#include "classad/functions/function.h"
#include "classad/functions/string_list.h"
#include "classad/literals.h"

namespace parley::classad {
namespace {

std::shared_ptr<const Pattern> first_as_pattern(const Arguments& arguments,
                                                std::string_view options) {
  return arguments.evaluation.patterns().compile(arguments.string(0), options);
}

Value regexp(const Arguments& arguments) {
  const auto pattern = first_as_pattern(arguments, arguments.string(2));
  return pattern ? arguments.evaluation.search(*pattern, arguments.string(1)) : Value::error();
}

Value regexp_member(const Arguments& arguments) {
  const auto pattern = first_as_pattern(arguments, arguments.string(2));
  Value otherwise = Value::boolean(false);
  for (std::size_t i = 0; i < Evaluation::size_of(arguments[1]); ++i) {
    const Value element = arguments.element(arguments[1], i);
    if (element.is_undefined()) {
      otherwise = Value();
      continue;
    }
    if (!element.is(Type::string)) return Value::error();
    if (!pattern) continue;  // Here alone, HTCondor lets a malformed pattern match nothing.
    Value found = arguments.evaluation.search(*pattern, element.as_string());
    if (found != Value::boolean(false)) return found;
  }
  return otherwise;
}

Value string_list_regexp_member(const Arguments& arguments) {
  const auto pattern = first_as_pattern(arguments, to_lower(arguments.string(3)));
  if (!pattern) return Value::error();
  StringList items(arguments.string(1), arguments.string(2, StringList::kCommaOrSpace));
  Value found;  // An empty list gives undefined.
  while (const auto item = items.next()) {
    found = arguments.evaluation.search(*pattern, *item);
    if (found != Value::boolean(false)) break;
  }
  return found;
}

// Appends `substitute`, with \0 to \9 standing for the groups of the last match.
bool append_substitute(std::string& text, std::string_view substitute, Evaluation& evaluation) {
  if (!evaluation.spend_on(substitute)) return false;
  for (std::size_t at = 0; at < substitute.size(); ++at) {
    if (substitute[at] != '\\' || at + 1 == substitute.size() || !is_digit(substitute[at + 1])) {
      text += substitute[at];
      continue;
    }
    const auto group = evaluation.patterns().group(substitute[++at] - '0');
    if (!group || !evaluation.spend_on(*group)) return false;
    text += *group;
  }
  return true;
}

// The options f and g, or the function's name, choose these two.
template <bool keeps_rest, bool replaces_all>
Value substitute(const Arguments& arguments) {
  const std::string_view subject = arguments.string(1);
  const std::string_view options = arguments.string(3);
  const bool keep_rest = keeps_rest || options.find('f') != std::string_view::npos;
  const bool replace_all = replaces_all || options.find('g') != std::string_view::npos;
  const auto pattern = first_as_pattern(arguments, options);
  if (!pattern) return Value::error();

  std::string text;
  Patterns::Start start;
  do {
    const Value found = arguments.evaluation.search(*pattern, subject, start);
    if (found.is_error()) return Value::error();
    if (!found.as_boolean()) break;
    const std::string_view match = arguments.evaluation.patterns().group(0).value();
    const auto offset = static_cast<std::size_t>(match.data() - subject.data());
    if (keep_rest) text += subject.substr(start.offset, offset - start.offset);
    if (!append_substitute(text, arguments.string(2), arguments.evaluation)) return Value::error();
    start = {offset + match.size(), match.empty()};
  } while (replace_all);
  if (keep_rest) text += subject.substr(start.offset);
  return Value::string(text);
}

}  // namespace

std::span<const Function> regexp_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"regexp", "ss|s", undefined_unless_error, regexp},
      {"regexpMember", "sl|s", undefined_unless_error, regexp_member},
      {"regexps", "sss|s", undefined_unless_error, substitute<false, false>},
      {"replace", "sss|s", undefined_unless_error, substitute<true, false>},
      {"replaceAll", "sss|s", undefined_unless_error, substitute<true, true>},
      {"stringList_regexpMember", "ss|ss", mismatch, string_list_regexp_member},
  });
  return kFunctions;
}

}  // namespace parley::classad
