// A job's arguments and environment. In version 1 of their syntax nothing can be quoted; in
// version 2 single quotes protect white space, and a doubled one stands for itself.
#include <array>
#include <map>

#include "classad/functions/function.h"
#include "classad/functions/string_list.h"

namespace parley::classad {
namespace {

constexpr std::string_view kWordBreaks = " \t\r\n";

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;  // from a name to "name=value"

bool breaks_word(char c) { return kWordBreaks.find(c) != std::string_view::npos; }

Words plain_words(StringList items) {
  Words words;
  while (const auto item = items.next()) words.emplace_back(*item);
  return words;
}

// Nothing if a quote is left open.
std::optional<Words> quoted_words(std::string_view text) {
  Words words;
  bool in_word = false;
  bool in_quotes = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool separates = !in_quotes && breaks_word(text[at]);
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (in_quotes && text.substr(at).starts_with("''")) {
      words.back() += text[++at];
    } else if (text[at] == '\'') {
      in_quotes = !in_quotes;
    } else if (in_word) {
      words.back() += text[at];
    }
  }
  return in_quotes ? std::nullopt : std::optional(std::move(words));
}

// Quotes just the runs of characters that need it.
void append_quoted_word(std::string& line, std::string_view word) {
  if (!line.empty()) line += ' ';
  if (word.empty()) line += "''";
  bool in_quotes = false;
  for (const char c : word) {
    const bool special = c == '\'' || breaks_word(c);
    if (special != in_quotes) line += '\'';
    in_quotes = special;
    line.append(c == '\'' ? 2 : 1, c);
  }
  if (in_quotes) line += '\'';
}

// Words cost more than their bytes.
bool spend_on_words(std::string_view text, Evaluation& evaluation) {
  return evaluation.spend(text.size());
}

std::int64_t syntax_version(const Arguments& arguments) {
  return arguments.size() == 2 ? arguments[1].as_integer() : 2;
}

Value args_to_list(const Arguments& arguments) {
  const std::string_view text = arguments.string(0);
  if (!spend_on_words(text, arguments.evaluation)) return Value::error();
  std::optional<Words> words;
  if (syntax_version(arguments) == 1) {
    words = plain_words({text, kWordBreaks, StringList::Padding::kept});
  }
  if (syntax_version(arguments) == 2) words = quoted_words(text);
  if (!words) return Value::error();
  std::vector<Value> list;
  for (const std::string& word : *words) list.push_back(Value::string(word));
  return Value::list(std::move(list));
}

Value list_to_args(const Arguments& arguments) {
  const std::int64_t version = syntax_version(arguments);
  if (version != 1 && version != 2) return Value::error();
  std::string line;
  for (std::size_t i = 0; i < Evaluation::size_of(arguments[0]); ++i) {
    const Value word = arguments.element(arguments[0], i);
    if (!word.is(Type::string)) return Value::error();
    if (version == 2) {
      append_quoted_word(line, word.as_string());
      continue;
    }
    if (word.as_string().find_first_of(kWordBreaks) != std::string_view::npos) {
      return Value::error();
    }
    if (!line.empty()) line += ' ';
    line += word.as_string();
  }
  return Value::string(line);
}

// A word without `=` passes only if it holds a `$$` macro, which is expanded after the match.
bool assign_variables(Variables& variables, const Words& assignments) {
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == 0 ||
        (equals == std::string::npos && assignment.find("$$") == std::string::npos)) {
      return false;
    }
    variables[assignment.substr(0, equals)] = assignment;
  }
  return true;
}

Value environment_text(const Variables& variables) {
  std::string line;
  for (const auto& [name, assignment] : variables) append_quoted_word(line, assignment);
  return Value::string(line);
}

Value env_v1_to_v2(const Arguments& arguments) {
  constexpr std::string_view kDelimiters = "!#$%&*+,-/:;<>?@^`|~";
  const std::string_view text = arguments.string(0);
  if (!spend_on_words(text, arguments.evaluation)) return Value::error();
  // A leading punctuation mark replaces the semicolon.
  const bool chosen = !text.empty() && kDelimiters.find(text.front()) != std::string_view::npos;
  const std::string delimiters = {chosen ? text.front() : ';', '\n'};
  Words assignments = plain_words({text, delimiters, StringList::Padding::kept});
  for (std::string& assignment : assignments) {
    assignment.erase(0, assignment.find_first_not_of(kWordBreaks));
  }
  std::erase(assignments, "");
  Variables variables;
  return assign_variables(variables, assignments) ? environment_text(variables) : Value::error();
}

Value merge_environment(const Arguments& arguments) {
  Variables variables;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!spend_on_words(arguments.string(i), arguments.evaluation)) return Value::error();
    const auto assignments = quoted_words(arguments.string(i));
    if (!assignments || !assign_variables(variables, *assignments)) return Value::error();
  }
  return environment_text(variables);
}

// userHome and userMap would ask the host. They answer as HTCondor's do when it has no answer.
Value user_home(const Arguments& arguments) {
  if (!arguments.string(1).empty()) return arguments[1];
  return arguments[0].is(Type::string) || arguments[0].is_undefined() ? Value() : Value::error();
}

Value user_map(const Arguments& arguments) {
  if (arguments[0].is_error() || arguments[1].is_error()) return Value::error();
  return arguments.size() == 4 ? arguments[3] : Value();
}

}  // namespace

std::span<const Function> environment_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"argsToList", "s|i", mismatch, args_to_list},
      {"listToArgs", "l|i", mismatch, list_to_args},
      {"envV1ToV2", "s", undefined, env_v1_to_v2},
      {"mergeEnvironment", "|s*", accepted, merge_environment},
      {"userHome", "v|v", accepted, user_home},
      {"userMap", "vv|vv", accepted, user_map},
  });
  return kFunctions;
}

}  // namespace parley::classad
