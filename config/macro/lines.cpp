#include "config/macro/lines.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "config/macro/syntax.h"

namespace parley::config {

LineReader::LineReader(std::string_view text, std::string file, StatementTest is_statement)
    : rest_(text),
      file_(std::move(file)),
      is_statement_(std::move(is_statement)),
      line_end_(text.find('\n') == std::string_view::npos ? '\r' : '\n') {
  if (text.find('\0') != std::string_view::npos) {
    throw Error({file_}, "holds zero bytes, so it is UTF-16 or not text; save it as UTF-8");
  }
}

std::string_view LineReader::peek() const {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string_view line = rest_.substr(0, rest_.find(line_end_));
  // On any line, since files get joined end to end.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return trim(line);
}

std::string_view LineReader::take() {
  const std::string_view line = peek();
  const std::size_t end = rest_.find(line_end_);
  rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + 1);
  ++lines_taken_;
  return line;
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
