#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "classad/io/block_parser.h"
#include "classad/io/json_value.h"
#include "classad/io/scan.h"
#include "classad/literals.h"
#include "classad/support/text.h"

namespace parley::classad::io {
namespace {

// The bracketed form and JSON differ in these, and in how names and values are written.
struct Punctuation {
  char assign;
  char separator;
  char close;
  std::string_view pattern;
};
constexpr Punctuation kBracketedPunctuation{'=', ';', ']', "Name = value"};
constexpr Punctuation kJsonPunctuation{':', ',', '}', "\"Name\": value"};

bool is_keyword(std::string_view word) {
  return decode_keyword(word) || equal_ignoring_case(word, "is") ||
         equal_ignoring_case(word, "isnt");
}

class EnclosedFormParser {
 public:
  EnclosedFormParser(const Block& block, FileForm form, AdTable& table,
                     ExpressionCache& expressions)
      : block_(block),
        json_(form == FileForm::json),
        marks_(json_ ? kJsonPunctuation : kBracketedPunctuation),
        table_(table),
        expressions_(expressions) {}

  ParsedBlock parse() {
    ParsedBlock parsed;
    parsed.end = {"", 1, 1};
    const char* counted = block_.text.data();
    const auto advance_to = [&](const char* at) {
      parsed.end = resolve(parsed.end, location_after({std::exchange(counted, at), at}));
    };
    for (const std::string_view ad : block_.ads) {
      advance_to(ad.data());
      parsed.lines.push_back(parsed.end.line);
      read_ad(ad);
    }
    parsed.ads = table_.take_ads();
    advance_to(block_.text.data() + block_.text.size());
    return parsed;
  }

 private:
  void read_ad(std::string_view ad) {
    for (std::size_t at = 1; ad[at - 1] != marks_.close;) {
      at = skip_space(ad, at);
      const std::size_t size = table_.add_if_expected(ad.substr(at));
      at += size != 0 ? size : read_member(ad, at);
    }
    table_.end_ad();
  }

  // Returns the member's size with its delimiter. A member may be empty.
  std::size_t read_member(std::string_view ad, std::size_t at) {
    const std::size_t end = find_delimiter(ad, at, marks_.separator);
    if (end == npos) {
      refuse(ad.substr(at),
             fmt::format("the file ends before this ad's closing '{}'; it is cut short, or a "
                         "quote or bracket from here on is not closed",
                         marks_.close));
    }
    const std::string_view member = ad.substr(at, end + 1 - at);
    if (end > at) read_attribute(member);
    if (ad[end] != marks_.separator && ad[end] != marks_.close) {
      block_.fail(&ad[end], fmt::format("expected '{}' or '{}' here; look for a missing bracket",
                                        marks_.separator, marks_.close));
    }
    return member.size();
  }

  void read_attribute(std::string_view member) {
    const std::string_view name = member.substr(0, name_size(member));
    const std::size_t assign = skip_space(member, name.size());
    if (name.empty() || member[assign] != marks_.assign) {
      refuse(member.substr(assign), fmt::format("expected {} here; correct the attribute, or add a "
                                                "missing '{}'",
                                                marks_.pattern, marks_.close));
    }
    const std::size_t start = skip_space(member, assign + 1);
    const std::string_view value = member.substr(start, member.size() - 1 - start);

    const char* subject = name.data();
    try {
      table_.add(decode_name(name), member, [&] {
        subject = value.data();
        return json_ ? parse_json_value(trim(value), expressions_)
                     : expressions_.parse(trim(value), Syntax::new_style);
      });
    } catch (const Error& error) {
      block_.fail(subject, error);
    }
  }

  // 0 if the member does not begin with a name.
  std::size_t name_size(std::string_view member) const {
    if (member[0] == (json_ ? '"' : '\'')) return skip_quoted(member, 0);
    if (json_ || is_digit(member[0])) return 0;
    const std::size_t size = word_size(member);
    return is_keyword(member.substr(0, size)) ? 0 : size;
  }

  // The result lasts until the next call.
  std::string_view decode_name(std::string_view name) {
    if (is_word_character(name[0])) return name;
    const std::string_view body = name.substr(1, name.size() - 2);
    if (body.find('\\') == npos && body.find('\0') == npos) return body;
    std::optional<std::string> decoded =
        json_ ? decode_json_string(name) : decode_string(body, Syntax::new_style);
    if (!decoded) throw Error("this name has a bad escape or a zero byte; remove it");
    decoded_name_ = std::move(*decoded);
    return decoded_name_;
  }

  [[noreturn]] void refuse(std::string_view stray, std::string message) const {
    block_.fail(stray.data(),
                explain_stray(block_.text, stray.data() - block_.text.data(), std::move(message)));
  }

  const Block& block_;
  bool json_;
  Punctuation marks_;
  AdTable& table_;
  ExpressionCache& expressions_;
  std::string decoded_name_;
};

}  // namespace

ParsedBlock parse_enclosed_block(const Block& block, FileForm form, AdTable& table,
                                 ExpressionCache& expressions) {
  return EnclosedFormParser(block, form, table, expressions).parse();
}

}  // namespace parley::classad::io
