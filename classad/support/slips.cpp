#include "classad/support/slips.h"

#include <algorithm>
#include <array>

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include "classad/support/text.h"

namespace parley {
namespace {

using namespace std::string_view_literals;

constexpr auto kFileSignatures = std::to_array<std::pair<std::string_view, const char*>>({
    {"\xff\xfe", "is UTF-16 or UTF-32; save it as UTF-8"},
    {"\xfe\xff", "is UTF-16 or UTF-32; save it as UTF-8"},
    {"SQLite format 3\0"sv, "is a database, such as a ledger, and not text; check the name"},
    {"\x1f\x8b", "is gzipped; unpack it first"},
    {"PK\x03\x04", "is a zip archive or an office document; save it as plain text"},
    {"{\\rtf", "is rich text; save it as plain text"},
    {"\177ELF", "is a binary program, not text; check the name"},
});

struct Lookalike {
  char32_t first;
  char32_t last;
  std::string_view name;
  bool only_before_word = false;
};

constexpr auto kLookalikes = std::to_array<Lookalike>({
    {0x00a0, 0x00a0, "a no-break space"},
    {0x00ad, 0x00ad, "an invisible hyphen"},
    {0x2000, 0x200a, "a typographic space"},
    {0x200b, 0x200b, "an invisible space"},
    {0x2010, 0x2011, "a typographic hyphen"},
    {0x2012, 0x2015, "a long dash", true},
    {0x2018, 0x201b, "a curly quote", true},
    {0x201c, 0x201f, "a curly quote"},
    {0x202f, 0x202f, "a no-break space"},
    {0x2060, 0x2060, "an invisible space"},
    {0x2212, 0x2212, "a typographic minus"},
    {0x3000, 0x3000, "a wide space"},
    {0xfeff, 0xfeff, "a byte-order mark"},
    {0xff01, 0xff5e, "a full-width character"},
});

// A byte that is not UTF-8 is taken as Windows' Western code page has it.
char32_t take_code_point(std::string_view& text) {
  namespace utf = boost::locale::utf;
  const char* end = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.data() + text.size());
  if (code != utf::illegal && code != utf::incomplete) {
    text.remove_prefix(end - text.data());
    return code;
  }
  constexpr std::u32string_view kFrom0x91 = U"\u2018\u2019\u201c\u201d\u2022\u2013\u2014";
  const std::size_t byte = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  return byte - 0x91 < kFrom0x91.size() ? kFrom0x91[byte - 0x91] : static_cast<char32_t>(byte);
}

std::optional<std::string> describe_lookalike(char32_t code, bool before_word) {
  for (const Lookalike& kind : kLookalikes) {
    if (code < kind.first || code > kind.last || (kind.only_before_word && !before_word)) continue;
    return fmt::format("{} (U+{:04X})", kind.name, static_cast<std::uint32_t>(code));
  }
  return std::nullopt;
}

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line(
      text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(line.size());
  // The first is CRLF that was converted twice.
  for (const std::string_view end : {"\r\r\n", "\r\n", "\r", "\n"}) {
    if (!text.starts_with(end)) continue;
    text.remove_prefix(end.size());
    break;
  }
  return trim(without_byte_order_mark(line));
}

void require_text(std::string_view head, const Location& where) {
  const auto refuse = [&](const char* what) {
    throw Error(where, "the file " + std::string(what));
  };
  for (const auto& [signature, what] : kFileSignatures) {
    if (head.starts_with(signature)) refuse(what);
  }
  if (head.find('\0') == std::string_view::npos) return;
  const bool wide = head.size() >= 4 && (head[0] == 0) != (head[1] == 0) &&
                    (head[0] == 0) == (head[2] == 0) && (head[1] == 0) == (head[3] == 0);
  refuse(wide ? kFileSignatures.front().second
              : "is binary, not text; if it is packed with other than gzip, unpack it first");
}

std::optional<std::string> lookalike_in(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii)) return std::nullopt;
  for (bool after_gap = true; !text.empty();) {
    const char32_t code = take_code_point(text);
    const bool before_word = after_gap && !text.empty() && !is_space(text.front());
    if (auto found = describe_lookalike(code, before_word)) return found;
    after_gap = code == ' ' || code == '\t' || code == '=' || code == '"';
  }
  return std::nullopt;
}

std::optional<std::string> slip_at(std::string_view text, std::size_t at) {
  if (at >= text.size()) return std::nullopt;
  std::string_view rest = text.substr(at);
  if (const auto found = describe_lookalike(take_code_point(rest), true)) {
    return fmt::format("this is {}; retype it in plain ASCII", *found);
  }
  // A parser stops at the comma, or at the digit after it.
  const std::size_t comma = text[at] == ',' || at == 0 ? at : at - 1;
  return comma == 0 ? std::nullopt : comma_slip_in(text.substr(comma - 1, 3));
}

std::optional<std::string> comma_slip_in(std::string_view amount) {
  const std::size_t comma = amount.find(',');
  if (comma == 0 || comma == std::string_view::npos ||
      !is_all_digits(amount.substr(comma - 1, 1)) || !is_all_digits(amount.substr(comma + 1, 1))) {
    return std::nullopt;
  }
  return "write decimals with a point, and thousands with no separator";
}

std::optional<std::string> point_slip_in(std::string_view amount) {
  const std::size_t point = amount.find('.');
  if (point > 3 || amount.size() != point + 4 || amount.starts_with('0')) return std::nullopt;
  const std::string_view whole = amount.substr(0, point);
  const std::string_view rest = amount.substr(point + 1);
  if (!is_all_digits(whole) || !is_all_digits(rest)) return std::nullopt;
  return fmt::format("the point is read as a decimal one; write {0}{1} for thousands, or else {2}0",
                     whole, rest, amount);
}

}  // namespace parley
