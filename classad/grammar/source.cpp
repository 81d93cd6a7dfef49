#include "classad/grammar/source.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/literals.h"
#include "classad/name_budget.h"
#include "classad/support/slips.h"
#include "classad/support/text.h"

namespace parley::classad {
namespace {

// Short, and safe to print on a terminal.
std::string excerpt(std::string_view token) {
  constexpr std::size_t kLongestExcerpt = 30;
  std::string shown;
  for (const char c : token.substr(0, kLongestExcerpt)) {
    const bool printable = c >= ' ' && c <= '~';
    shown +=
        printable ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return token.size() > kLongestExcerpt ? shown + "..." : shown;
}

std::string_view advice_for(std::string_view before, std::string_view token, Syntax syntax) {
  if (token == "=") return "to compare, write == or =?=";
  if (token == "#") {
    return syntax == Syntax::old_style ? "put the comment on a line of its own"
                                       : "a comment starts with //";
  }
  if (token == "$") return "macros are not expanded here";
  if (!is_ascii(token.front())) return "outside strings, use plain ASCII, quotes included";
  if (equal_ignoring_case(token, "and")) return "write &&";
  if (equal_ignoring_case(token, "or")) return "write ||";
  if (!before.empty() && is_digit(before.back()) && to_lower(token.front()) >= 'a' &&
      to_lower(token.front()) <= 'z') {
    return "numbers are decimal and take no unit";
  }
  return "check for a missing operator, operand or bracket before it";
}

}  // namespace

Source::Source(std::string_view text, Syntax syntax, const Location& start)
    : text_(text), syntax_(syntax), start_(start) {
  if (text.size() > kLongestText) {
    refuse(text, fmt::format("the expression is over {} bytes long; split it", kLongestText));
  }
}

std::string Source::masked() const {
  constexpr char kMask = '\x7f';  // Fine within quotes and comments, and stray elsewhere.
  std::string masked(text_);
  for (std::size_t at = 0; at < masked.size(); ++at) {
    char& c = masked[at];
    if (!is_ascii(c) || (c == '\\' && !escapes_next(text_, at, syntax_))) c = kMask;
  }
  return masked;
}

Value Source::literal(std::string_view token) const {
  if (token.starts_with('"')) return Value::string(unquote(token));
  if (auto value = decode_literal(token, syntax_)) return *std::move(value);
  refuse(token, fmt::format("'{}' is not a number; write it with no leading zero and no bare point",
                            excerpt(token)));
}

Name Source::name(std::string_view token) const {
  const std::string spelled = token.starts_with('\'') ? unquote(token) : std::string(token);
  if (spelled.empty()) refuse(token, "a name cannot be empty; for a string, use double quotes");
  try {
    return name_from_input(spelled);
  } catch (const Error& error) {
    refuse(token, error.diagnostic().message);
  }
}

std::string Source::unquote(std::string_view token) const {
  std::string joined;
  for (std::string_view rest = token; !rest.empty();) {
    const std::string_view to_end(rest.begin(), text_.end());
    const std::size_t size = quoted_size(to_end, syntax_).value_or(rest.size());
    const auto piece = decode_string(rest.substr(1, size - 2), syntax_, rest.front());
    if (!piece) refuse(rest, "a string cannot hold a zero byte; remove it");
    joined += *piece;
    rest = trim(rest.substr(size));
    if (!rest.empty() && syntax_ == Syntax::old_style) refuse_unexpected(rest);
  }
  return joined;
}

void Source::refuse(std::string_view token, std::string message) const {
  const std::string_view before(text_.begin(), token.begin());
  const auto line_breaks = static_cast<std::size_t>(std::ranges::count(before, '\n'));
  Location where = start_;
  where.line = std::max<std::size_t>(start_.line, 1) + line_breaks;
  where.column = line_breaks == 0 ? std::max<std::size_t>(start_.column, 1) + before.size()
                                  : before.size() - before.rfind('\n');
  throw Error(std::move(where), std::move(message));
}

void Source::refuse_unexpected(std::string_view token) const {
  if (trim(text_).empty()) refuse(text_, "the expression is empty; write a value");
  if (token.empty())
    refuse(token, "the expression ends too soon; add the missing operand or bracket");
  if (token == "\"" || token == "'") refuse(token, "this quote is never closed; close it");
  if (token == "/*") refuse(token, "this comment is never closed; end it with */");
  const std::string_view before(text_.begin(), token.begin());
  const std::optional<std::string> slip = slip_at(text_, before.size());
  if (slip && !is_ascii(token.front())) refuse(token, *slip);
  refuse(token, fmt::format("unexpected '{}'; {}", excerpt(token),
                            slip ? *slip : advice_for(before, token, syntax_)));
}

}  // namespace parley::classad
