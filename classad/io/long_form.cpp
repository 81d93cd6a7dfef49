#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "classad/io/block_parser.h"
#include "classad/io/scan.h"
#include "classad/support/text.h"

namespace parley::classad::io {
namespace {

// No ad has reason to give two values to one of these.
bool identifies_ad(std::string_view name) {
  constexpr std::array kIdentities = {"Name", "MyType", "ClusterId", "ProcId", "GlobalJobId"};
  return std::ranges::any_of(
      kIdentities, [&](std::string_view identity) { return equal_ignoring_case(name, identity); });
}

class LongFormParser {
 public:
  LongFormParser(const Block& block, AdTable& table, ExpressionCache& expressions)
      : block_(block), table_(table), expressions_(expressions) {}

  ParsedBlock parse() {
    for (std::string_view rest = block_.text; !rest.empty(); ++line_) {
      std::size_t size = table_.add_if_expected(rest);
      if (size == 0) {
        size = rest.find('\n') + 1;
        read_line(rest.substr(0, size));
      }
      rest.remove_prefix(size);
    }
    end_ad();
    parsed_.ads = table_.take_ads();
    parsed_.end = {"", line_, 1};
    return std::move(parsed_);
  }

 private:
  void read_line(std::string_view line) {
    constexpr std::string_view kAssign = " = ";
    const std::string_view name = table_.expected_name();
    if (line.starts_with(name) && line.substr(name.size()).starts_with(kAssign)) {
      add(line, name, trim(line.substr(name.size() + kAssign.size())));
    } else {
      read_unexpected_line(line);
    }
  }

  void read_unexpected_line(std::string_view line) {
    const std::string_view content = strip_line(line);
    if (content.empty() || is_title(content)) {
      end_ad();
    } else if (!is_comment(content)) {
      read_attribute(line, content);
    } else if (ad_line_ == line_) {
      ++ad_line_;
    }
  }

  void read_attribute(std::string_view line, std::string_view content) {
    const std::string_view name = content.substr(0, long_name_size(content));
    std::size_t at = name.size();
    while (at < content.size() && is_space(content[at])) ++at;
    if (name.empty() || at == content.size() || content[at] != '=') refuse_line(content, at);
    add(line, name, trim(content.substr(at + 1)));
  }

  void add(std::string_view line, std::string_view name, std::string_view value) {
    if (value.empty()) refuse_missing_value(line, name);
    const char* subject = line.data();
    AdTable::Added added{};
    try {
      added = table_.add(name, line, [&] {
        subject = value.data();
        return expressions_.parse(value, Syntax::old_style);
      });
    } catch (const Error& error) {
      block_.fail(subject, error);
    }
    if (added != AdTable::Added::first_time) ++repeats_;
    if (added == AdTable::Added::again_changed && identifies_ad(name)) refuse_merged(line, name);
  }

  [[noreturn]] void refuse_missing_value(std::string_view line, std::string_view name) const {
    block_.fail(line.data() + line.find('=') + 1,
                fmt::format("{} has no value; give it one or remove the line", name));
  }

  [[noreturn]] void refuse_merged(std::string_view line, std::string_view name) const {
    block_.fail(line.data(), fmt::format("this ad already has a different {}, so two ads seem to "
                                         "have run together; put a blank line between them",
                                         name));
  }

  [[noreturn]] void refuse_line(std::string_view content, std::size_t at) const {
    block_.fail(content.data() + at,
                explain_stray(content, at,
                              "expected 'Name = value'; print the ads with -long or -json, and "
                              "start any other line with '#'"));
  }

  void end_ad() {
    if (line_ > ad_line_) {
      table_.end_ad();
      parsed_.lines.push_back(ad_line_);
    }
    if (repeats_ > 1 && 2 * repeats_ >= line_ - ad_line_) {
      parsed_.warnings.push_back({{"", ad_line_, 1},
                                  "half of this ad's lines or more repeat an attribute; if it is "
                                  "several ads, put blank lines between them"});
    }
    ad_line_ = line_ + 1;
    repeats_ = 0;
  }

  const Block& block_;
  AdTable& table_;
  ExpressionCache& expressions_;
  ParsedBlock parsed_;
  std::size_t line_ = 1;
  std::size_t ad_line_ = 1;  // of this ad's first attribute
  std::size_t repeats_ = 0;  // in this ad
};

}  // namespace

ParsedBlock parse_long_block(const Block& block, AdTable& table, ExpressionCache& expressions) {
  return LongFormParser(block, table, expressions).parse();
}

}  // namespace parley::classad::io
