#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/macro/expander.h"
#include "config/macro/lines.h"

namespace parley::submit {

struct Item {
  std::size_t row = 0;  // before the slice
  std::string text;
};

// What a queue statement asks for: `count` jobs for each item.
struct Queue {
  Location where;
  std::size_t count = 1;
  std::vector<std::string> variables;
  std::vector<Item> items = {{}};
};

// Reads the queue statements of one submission. Faults throw Error.
class QueueReader {
 public:
  // All must outlive the reader.
  QueueReader(config::Expander& expander, Warnings& warnings)
      : expander_(&expander), warnings_(&warnings) {}

  // `text` is what follows the word queue. A list in parentheses may go on in `lines`.
  Queue read(std::string_view text, const Location& where, config::LineReader& lines);

 private:
  using Texts = std::vector<std::string>;

  [[noreturn]] void refuse(std::string_view message) const;
  std::size_t read_count(std::string_view text);
  Texts read_list(std::string_view text, config::LineReader& lines);
  Texts read_rows(std::string_view text, config::LineReader& lines);
  Texts read_words(std::string_view text, config::LineReader& lines);
  Texts read_matches(std::string_view kind, const Texts& patterns);
  std::vector<Item> read_items(std::string_view keyword, std::string_view text,
                               config::LineReader& lines);
  void add(Texts& texts, std::string_view text) const;

  config::Expander* expander_;
  Warnings* warnings_;
  Location where_;
  std::size_t bytes_read_ = 0;
};

// An item's values for `count` variables, or fewer. The last takes the rest of the text.
std::vector<std::string_view> split_item(std::string_view text, std::size_t count);

}  // namespace parley::submit
