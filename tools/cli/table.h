#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace parley::cli {

// Numbers stand to the right. Only `text` is ever shortened.
enum class Cells { text, whole_text, numbers };

struct Column {
  std::string heading;
  Cells cells = Cells::text;
};

// Columns of text for people. Cells may hold any bytes.
class Table {
 public:
  explicit Table(std::vector<Column> columns);

  // One cell a column; those left out at the end are blank.
  void add_row(std::vector<std::string> cells);
  bool empty() const { return rows_.size() == 1; }

  // To fit `width`, the widest columns lose the middle of their text, as far as it stays legible.
  std::string render(std::optional<std::size_t> width) const;

 private:
  std::vector<std::size_t> column_widths(std::optional<std::size_t> width) const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;  // the headings first
};

// Fits the table to the terminal. Nothing is cut when standard output is not one.
void print_table(const Table& table);

}  // namespace parley::cli
