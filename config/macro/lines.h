#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "classad/support/error.h"

namespace parley::config {

struct Line {
  std::string text;
  Location where;             // of its first physical line
  std::size_t swallowed = 0;  // a physical line in it that looks like a statement of its own
};

// Cuts a configuration or submit file into logical lines: continuations are joined, and
// indentation, comments and blank lines dropped.
class LineReader {
 public:
  // Tells the start of a statement from the rest of a value.
  using StatementTest = std::function<bool(std::string_view line)>;

  // `text` must outlive the reader. Throws Error if it is not text.
  LineReader(std::string_view text, std::string file, StatementTest is_statement);

  std::optional<Line> next();

  // The lines up to "@tag", for a block opened at `opened`. Throws Error if it is never closed.
  std::string block(std::string_view tag, const Location& opened);

 private:
  std::string_view peek() const;
  std::string_view take();
  std::string_view take_continuation();
  bool would_swallow_statement(std::string_view so_far) const;

  std::string_view rest_;
  std::string file_;
  StatementTest is_statement_;
  std::size_t lines_taken_ = 0;
};

}  // namespace parley::config
