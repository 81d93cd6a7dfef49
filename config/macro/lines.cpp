#include "config/macro/lines.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "classad/support/slips.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"

namespace parley::config {

LineReader::LineReader(std::string_view text, std::string file, StatementTest is_statement)
    : rest_(text), file_(std::move(file)), is_statement_(std::move(is_statement)) {
  require_text(text, {file_});
}

std::string_view LineReader::peek() const {
  std::string_view rest = rest_;
  return take_line(rest);
}

std::string_view LineReader::take() {
  ++lines_taken_;
  return take_line(rest_);
}

// Within a word, quotes or brackets, or after an indent, such a line is plainly meant to go on.
bool LineReader::would_swallow_statement(std::string_view so_far) const {
  if (rest_.empty() || is_space(rest_.front()) || peek().ends_with('\\')) return false;
  if (!so_far.ends_with(' ') && !so_far.ends_with(',')) return false;
  const auto count = [&](char c) { return std::ranges::count(so_far, c); };
  return is_statement_(peek()) && count('"') % 2 == 0 && count('[') == count(']') &&
         count('(') == count(')');
}

// Comments within a continuation are passed over. One without a backslash of its own may also be
// the commented-out last item of a list, so a statement after it is not swallowed.
std::string_view LineReader::take_continuation() {
  bool may_end = false;
  while (peek().starts_with('#')) may_end = !take().ends_with('\\');
  return may_end && is_statement_(peek()) ? std::string_view() : take();
}

std::optional<Line> LineReader::next() {
  while (!rest_.empty()) {
    std::string_view piece = take();
    if (piece.empty() || piece.starts_with('#')) continue;
    Line line{{}, {file_, lines_taken_}};
    for (; piece.ends_with('\\'); piece = take_continuation()) {
      line.text += piece.substr(0, piece.size() - 1);
      if (would_swallow_statement(line.text)) line.swallowed = lines_taken_ + 1;
    }
    line.text += piece;
    if (!line.text.empty()) return line;
  }
  return std::nullopt;
}

std::string LineReader::block(std::string_view tag, const Location& opened) {
  const std::string last = fmt::format("@{}", tag);
  std::string text;
  while (const std::optional<Line> line = next()) {
    if (line->text == last) return text;
    if (!text.empty()) text += '\n';
    text += line->text;
  }
  throw Error(opened, fmt::format("this block never ends; close it with a line {}", excerpt(last)));
}

}  // namespace parley::config
