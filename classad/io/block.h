#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classad/io/form.h"
#include "classad/io/source.h"
#include "classad/support/error.h"

namespace parley::classad::io {

inline constexpr std::size_t kMaxAdBytes = std::size_t{64} << 20;

// The place that follows `text`, counted from its start.
Location location_after(std::string_view text);
// Where `inner` is, given that it counts from `origin`.
Location resolve(const Location& origin, const Location& inner);

// A piece of a file that holds whole ads, so that it can be parsed without the others. Locations
// within a block count from its own start, since the lines before it may not have been counted yet.
struct Block {
  std::string_view text;              // in the long form, whole lines
  std::vector<std::string_view> ads;  // in the other forms, each with its brackets
  std::optional<Diagnostic> fault;    // what stopped the reading; any fault in `text` comes first

  // `at` points into the text, or to its end.
  Location locate(const char* at) const { return location_after({text.data(), at}); }
  [[noreturn]] void fail(const char* at, std::string message) const;
  // Throws an error again that was located within the part of the text that begins `at`.
  [[noreturn]] void fail(const char* at, const Error& error) const;
};

// Cuts a file into blocks. The cuts depend on the file and `block_bytes` alone.
class BlockSplitter {
 public:
  // Throws Error if the source is not text.
  BlockSplitter(Source& source, std::size_t block_bytes);

  FileForm form() const { return form_; }
  bool finished() const { return finished_; }
  // Once finished: whether the last line lacks its end.
  bool ends_in_line() const { return in_line_; }

  // The next block, whose text is in `buffer`.
  Block next(std::string& buffer);

 private:
  std::size_t cut(Block& block, bool last);
  std::size_t cut_after_brackets(Block& block, bool last);
  void refuse_large_ad(Block& block) const;

  Source& source_;
  std::size_t block_bytes_;
  std::string carried_;  // what followed the last cut
  FileForm form_;
  bool in_list_ = false;
  bool in_line_ = false;  // What has been read does not end in a line break.
  bool finished_ = false;
};

}  // namespace parley::classad::io
