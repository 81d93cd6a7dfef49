#include "config/macro/statement.h"

#include <algorithm>
#include <array>

#include "classad/support/text.h"
#include "config/macro/syntax.h"

namespace parley::config {

std::optional<Statement> parse_statement(std::string_view line) {
  const std::size_t word_end = find_unnested(line, 0, " \t=:");
  const std::size_t mark = find_unnested(line, word_end, "=:@");
  if (mark == std::string_view::npos) return std::nullopt;

  Statement statement{line.substr(0, word_end), trim(line.substr(word_end, mark - word_end))};
  std::size_t text = mark + 1;
  if (line[mark] == ':') statement.separator = Separator::colon;
  if (line[mark] == '@') {
    if (!line.substr(text++).starts_with('=')) return std::nullopt;
    statement.separator = Separator::block;
  }
  while (text < line.size() && is_space(line[text])) ++text;
  statement.text = line.substr(text);
  return statement;
}

bool begins_statement(std::string_view line) {
  constexpr std::array kKeywords = {"if",      "elif", "else",  "endif",
                                    "include", "use",  "error", "warning"};
  const auto begins_line = [&](std::string_view keyword) {
    return after_keyword(line.substr(0, line.find(':')), keyword).has_value();
  };
  if (std::any_of(kKeywords.begin(), kKeywords.end(), begins_line)) return true;

  const std::optional<Statement> statement = parse_statement(line);
  if (!statement || statement->separator == Separator::colon) return false;
  const bool is_comparison = statement->text.starts_with('=') ||
                             statement->text.starts_with("?=") || statement->text.starts_with("!=");
  return !is_comparison && statement->qualifiers.empty() &&
         is_macro_name(statement->word.substr(0, statement->word.find('$')));
}

}  // namespace parley::config
