#include "classad/io/block.h"

#include <algorithm>

#include <fmt/format.h>

#include "classad/io/scan.h"

namespace parley::classad::io {
namespace {

constexpr std::size_t kHeadBytes = std::size_t{256} << 10;

// npos + 1 is 0, which is the start of the first line.
std::size_t start_of_line(std::string_view text, std::size_t at) {
  return text.substr(0, at).rfind('\n') + 1;
}

// The end of the last whole line that separates ads, or 0.
std::size_t cut_after_separator(std::string_view text) {
  std::size_t end = start_of_line(text, text.size());
  while (end > 0) {
    const std::size_t start = start_of_line(text, end - 1);
    const std::string_view line = strip_line(text.substr(start, end - start));
    if (line.empty() || is_title(line)) break;
    end = start;
  }
  return end;
}

// Whether text that is out of place might yet turn out to be a title or a comment.
bool may_be_unfinished(std::string_view rest) {
  return rest.find('\n') == npos || rest.starts_with("/*");
}

}  // namespace

Location location_after(std::string_view text) {
  std::size_t line = 1;
  for (std::size_t end = 0; (end = text.find('\n')) != npos; ++line) text.remove_prefix(end + 1);
  return {"", line, text.size() + 1};
}

void Block::fail(const char* at, std::string message) const {
  throw Error(locate(at), std::move(message));
}

void Block::fail(const char* at, const Error& error) const {
  const auto& [where, message] = error.diagnostic();
  throw Error(where.line == 0 ? locate(at) : resolve(locate(at), where), message);
}

Location resolve(const Location& origin, const Location& inner) {
  if (inner.line == 0) return {origin.file};
  const bool same_line = inner.line == 1 && inner.column != 0;
  return {origin.file, origin.line + inner.line - 1,
          same_line ? origin.column + inner.column - 1 : inner.column};
}

BlockSplitter::BlockSplitter(Source& source, std::size_t block_bytes)
    : source_(source),
      block_bytes_(std::clamp<std::size_t>(block_bytes, 1, kMaxAdBytes)),
      form_(detect_form(source.peek(kHeadBytes))) {}

Block BlockSplitter::next(std::string& buffer) {
  std::size_t size = carried_.size();
  if (buffer.size() < size) buffer.resize(size);
  carried_.copy(buffer.data(), size);

  while (true) {
    // Doubling keeps the time linear when an ad is larger than a block.
    const std::size_t wanted = std::min(size + std::max(size, block_bytes_), kMaxAdBytes);
    if (buffer.size() < wanted) buffer.resize(wanted);
    size += source_.read(std::span(buffer).subspan(size, wanted - size));
    const bool last = size < wanted;
    if (size > 0) in_line_ = buffer[size - 1] != '\n';
    if (last && in_line_) buffer[size++] = '\n';

    Block block{.text = {buffer.data(), size}};
    const std::size_t end = cut(block, last);
    if (end == 0 && size == kMaxAdBytes && !block.fault) refuse_large_ad(block);
    finished_ = last || block.fault;
    if (finished_) return block;
    if (end == 0) continue;
    carried_ = block.text.substr(end);
    block.text = block.text.substr(0, end);
    return block;
  }
}

std::size_t BlockSplitter::cut(Block& block, bool last) {
  if (form_ != FileForm::long_form) return cut_after_brackets(block, last);
  return last ? block.text.size() : cut_after_separator(block.text);
}

// Ads stand alone or in lists, and lists may follow each other.
std::size_t BlockSplitter::cut_after_brackets(Block& block, bool last) {
  const std::string_view text = block.text;
  const std::string_view ad = form_ == FileForm::json ? "{}" : "[]";
  const std::string_view list = form_ == FileForm::json ? "[]" : "{}";
  std::size_t at = 0;
  while ((at = skip_between_ads(text, at)) < text.size()) {
    if (text[at] == ad[0]) {
      const std::size_t close = find_delimiter(text, at + 1, ad[1]);
      if (close == npos) {
        // The parser will find what keeps the last ad open.
        if (last) block.ads.push_back(text.substr(at));
        return at;
      }
      block.ads.push_back(text.substr(at, close + 1 - at));
      at = close;
    } else if (text[at] == list[in_list_ ? 1 : 0]) {
      in_list_ = !in_list_;
    } else if (text[at] != ',') {
      if (!last && may_be_unfinished(text.substr(at))) return at;
      const std::string expected = fmt::format(
          "expected '{}' to start an ad; remove the stray text, and keep to one form in a file",
          ad[0]);
      block.fault = {block.locate(&text[at]), explain_stray(text, at, expected)};
      return at;
    }
    ++at;
  }
  if (last && in_list_) {
    block.fault = {block.locate(text.data() + at),
                   fmt::format("the list of ads lacks its closing '{}', so the file seems cut "
                               "short; write it again",
                               list[1])};
  }
  return at;
}

void BlockSplitter::refuse_large_ad(Block& block) const {
  block.fault = {{"", 1, 1},
                 fmt::format("the ad that starts here does not end within the limit of {} MiB; "
                             "look for a missing {}",
                             kMaxAdBytes >> 20,
                             form_ == FileForm::long_form ? "blank line" : "bracket or quote")};
  block.text = block.text.substr(0, start_of_line(block.text, block.text.size()));
}

}  // namespace parley::classad::io
