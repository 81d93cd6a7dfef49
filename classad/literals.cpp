#include "classad/literals.h"

#include <charconv>
#include <cstdlib>

#include "classad/support/text.h"

namespace parley::classad {
namespace {

constexpr bool is_octal_digit(char c) { return c >= '0' && c <= '7'; }

std::optional<Value> decode_real(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point != std::string_view::npos && (point + 1 == text.size() || !is_digit(text[point + 1]))) {
    return std::nullopt;
  }
  double real = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), real);
  if (end != text.end()) return std::nullopt;
  // Out of range, from_chars does not tell infinity from zero.
  return Value::real(fault == std::errc() ? real : std::strtod(std::string(text).c_str(), nullptr));
}

// Decodes and removes what follows a backslash in new syntax.
char take_escape(std::string_view& rest) {
  constexpr std::string_view kLetters = "abfnrtv";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v";
  const char first = rest.front();
  if (!is_octal_digit(first)) {
    rest.remove_prefix(1);
    const std::size_t letter = kLetters.find(first);
    return letter == std::string_view::npos ? first : kMeanings[letter];
  }
  const std::string_view digits = rest.substr(0, first <= '3' ? 3 : 2);
  unsigned code = 0;
  rest.remove_prefix(std::from_chars(digits.begin(), digits.end(), code, 8).ptr - digits.begin());
  return static_cast<char>(code);
}

}  // namespace

std::optional<Value> decode_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || (!is_digit(digits.front()) && digits.front() != '.')) return std::nullopt;
  std::int64_t integer = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), integer);
  // HTCondor reads an integer that is too large as 0.
  if (end != text.end() || fault != std::errc()) return decode_real(text);
  const bool looks_octal = text.size() > 1 && text.front() == '0';
  return looks_octal ? std::nullopt : std::optional(Value::integer(integer));
}

std::optional<Value> decode_keyword(std::string_view text) {
  if (equal_ignoring_case(text, "true")) return Value::boolean(true);
  if (equal_ignoring_case(text, "false")) return Value::boolean(false);
  if (equal_ignoring_case(text, "undefined")) return Value();
  if (equal_ignoring_case(text, "error")) return Value::error();
  return std::nullopt;
}

bool escapes_next(std::string_view text, std::size_t at, Syntax syntax) {
  if (syntax == Syntax::new_style) return true;
  if (at + 1 >= text.size() || (text[at + 1] != '"' && text[at + 1] != '\'')) return false;
  const std::size_t after = text.find_first_not_of(" \t\r", at + 2);
  return after != std::string_view::npos && text[after] != '\n';
}

std::optional<std::size_t> quoted_size(std::string_view text, Syntax syntax) {
  for (std::size_t from = 1; from < text.size();) {
    const std::size_t quote = text.find(text.front(), from);
    if (quote == std::string_view::npos) break;
    const std::size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    const bool escaped = syntax == Syntax::new_style
                             ? backslashes % 2 == 1
                             : backslashes > 0 && escapes_next(text, quote - 1, syntax);
    if (!escaped) return quote + 1;
    from = quote + 1;
  }
  return std::nullopt;
}

std::optional<std::string> decode_string(std::string_view body, Syntax syntax, char quote) {
  std::string text;
  text.reserve(body.size());
  for (std::size_t at = body.find('\\'); at < body.size() - 1 && !body.empty();
       at = body.find('\\')) {
    text += body.substr(0, at);
    body.remove_prefix(at + 1);
    if (syntax == Syntax::new_style) {
      text += take_escape(body);
    } else if (body.front() != quote) {
      text += '\\';
    }
  }
  text += body;
  if (text.find('\0') != std::string::npos) return std::nullopt;
  return text;
}

std::optional<Value> decode_literal(std::string_view text, Syntax syntax) {
  if (!text.starts_with('"')) {
    return !text.empty() && text.front() > '9' ? decode_keyword(text) : decode_number(text);
  }
  if (quoted_size(text, syntax) != text.size()) return std::nullopt;
  const std::string_view body = text.substr(1, text.size() - 2);
  const bool plain =
      body.find('\\') == std::string_view::npos && body.find('\0') == std::string_view::npos;
  if (plain) return Value::string(body);
  const auto decoded = decode_string(body, syntax);
  return decoded ? std::optional(Value::string(*decoded)) : std::nullopt;
}

}  // namespace parley::classad
