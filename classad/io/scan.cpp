#include "classad/io/scan.h"

#include <algorithm>
#include <array>

#include "classad/support/error.h"
#include "classad/support/slips.h"
#include "classad/support/text.h"

namespace parley::classad::io {
namespace {

constexpr auto kShapesOutline = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view("[]{}()\"'/#,;")) table[c] = true;
  return table;
}();

constexpr auto kInLongName = [] {
  std::array<bool, 256> table{};
  for (char c = 0; c < 127; ++c) table[c] = is_word_character(c);
  for (const char c : std::string_view(".-:/@")) table[c] = true;
  return table;
}();

std::size_t skip_past(std::string_view text, std::size_t from, std::string_view end) {
  const std::size_t found = text.find(end, from);
  return found == npos ? npos : found + end.size();
}

// Gives `from` if no comment starts there.
std::size_t skip_comment(std::string_view text, std::size_t from) {
  const std::string_view rest = text.substr(from);
  if (is_comment(rest)) return skip_past(text, from, "\n");
  return rest.starts_with("/*") ? skip_past(text, from + 2, "*/") : from;
}

FileForm form_of_first_ad(std::string_view head) {
  FileForm form = FileForm::long_form;
  for (std::size_t at = skip_between_ads(head, 0); at < head.size();) {
    const char open = head[at];
    if (open == '<') throw Error("the file is XML; print the ads with -long or -json instead");
    if (open != '[' && open != '{') break;
    at = skip_between_ads(head, at + 1);
    const char next = at < head.size() ? head[at] : ' ';
    // One form's list is the other's ad, so an empty pair is taken as a list unless more follows.
    if (next != (open == '[' ? ']' : '}')) {
      return (open == '[' ? next == '{' : next != '[') ? FileForm::json : FileForm::bracketed;
    }
    form = open == '[' ? FileForm::json : FileForm::bracketed;
    at = skip_between_ads(head, at + 1);
  }
  return form;
}

}  // namespace

std::size_t long_name_size(std::string_view line) {
  if (line.empty() || !is_word_character(line[0])) return 0;
  const auto in_name = [](char c) { return kInLongName[static_cast<unsigned char>(c)]; };
  return std::ranges::find_if_not(line, in_name) - line.begin();
}

std::string_view strip_line(std::string_view line) {
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return trim(line);
}

bool is_comment(std::string_view line) { return line.starts_with('#') || line.starts_with("//"); }

bool is_title(std::string_view line) {
  return line.starts_with("--") || line.starts_with("***") ||
         line.starts_with("All queues are empty");
}

std::size_t skip_space(std::string_view text, std::size_t from) {
  while (true) {
    while (from < text.size() && is_space(text[from])) ++from;
    const std::size_t end = skip_comment(text, from);
    if (end == from || end == npos) return from;
    from = end;
  }
}

std::size_t skip_between_ads(std::string_view text, std::size_t from) {
  while (true) {
    from = skip_space(text, from);
    const std::string_view rest = text.substr(from);
    if (rest.starts_with(kByteOrderMark)) {
      from += kByteOrderMark.size();
    } else if (is_title(rest) && rest.find('\n') != npos) {
      from = skip_past(text, from, "\n");
    } else {
      return from;
    }
  }
}

std::size_t skip_quoted(std::string_view text, std::size_t from) {
  for (std::size_t at = from; (at = text.find(text[from], at + 1)) != npos;) {
    std::size_t backslashes = 0;
    while (text[at - backslashes - 1] == '\\') ++backslashes;
    if (backslashes % 2 == 0) return at + 1;
  }
  return npos;
}

std::size_t find_delimiter(std::string_view text, std::size_t from, char separator) {
  std::size_t depth = 0;
  int parentheses = 0;  // A call's arguments may have semicolons between them.
  for (std::size_t at = from; at < text.size();) {
    const char c = text[at];
    if (!kShapesOutline[static_cast<unsigned char>(c)]) {
      ++at;
    } else if (c == '"' || c == '\'') {
      at = skip_quoted(text, at);
    } else if (c == '/' || c == '#') {
      at = std::max(skip_comment(text, at), at + 1);
    } else if (c == '(' || c == ')') {
      parentheses += c == '(' ? 1 : -1;
      ++at;
    } else {
      const bool closes = c == ']' || c == '}';
      if (depth == 0 && (closes || (c == separator && parentheses <= 0))) return at;
      if (closes) --depth;
      if (c == '[' || c == '{') ++depth;
      ++at;
    }
  }
  return npos;
}

std::string explain_stray(std::string_view text, std::size_t at, std::string otherwise) {
  if (at == text.size()) return otherwise;
  if (text[at] == '\0') return "there is binary data here; the file is damaged or is not text";
  if (text[at] == '\x1b') return "there is a terminal colour code here; remove it";
  if (auto slip = slip_at(text, at)) return *std::move(slip);
  if (is_ascii(text[at])) return otherwise;
  return "this character is not ASCII; outside strings, use plain ASCII";
}

FileForm detect_form(std::string_view head) {
  // A zero byte further on is reported with its line.
  require_text(head.substr(0, std::max<std::size_t>(head.find('\n'), 64)), {"", 1, 1});
  if (head.find('\n') == npos && trim(head).find('\r') != npos) {
    throw Error({"", 1, 1}, "the lines end in a carriage return alone; save them with line feeds");
  }
  return form_of_first_ad(head);
}

}  // namespace parley::classad::io
