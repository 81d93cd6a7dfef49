#include "config/submit/environment.h"

#include <fmt/format.h>

#include "classad/support/error.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/submit/words.h"

namespace parley::submit {
namespace {

void add_variable(Variables& variables, std::string_view entry) {
  const std::size_t equals = entry.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    throw Error(fmt::format(R"({} is not NAME=VALUE; write as in "A=1 B='two words'")",
                            config::excerpt(entry)));
  }
  variables[std::string(entry.substr(0, equals))] = entry.substr(equals + 1);
}

}  // namespace

Variables parse_environment(std::string_view text) {
  Variables variables;
  for (const std::string& word : quoted_words(text)) add_variable(variables, word);
  return variables;
}

std::string format_environment(const Variables& variables) {
  std::string text;
  for (const auto& [name, value] : variables) {
    append_quoted_word(text, fmt::format("{}={}", name, value));
  }
  return text;
}

Variables parse_environment_command(std::string_view value) {
  if (is_new_syntax(value)) return parse_environment(within_double_quotes(value));
  Variables variables;
  for (const std::string_view entry : split_list(value, ";\n")) add_variable(variables, entry);
  return variables;
}

}  // namespace parley::submit
