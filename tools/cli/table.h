#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

namespace parley::cli {

// What a column holds, which decides how it is aligned and what it gives up when room is short.
enum class Cells {
  text,        // loses its middle
  submitters,  // lose their domain, and then their groups from the top
  jobs,        // lose their schedd
  whole_text,
  numbers,  // stand to the right
};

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

  // To fit `width`, the widest columns are shortened, as far as they stay legible.
  std::string render(std::optional<std::size_t> width) const;

 private:
  std::vector<std::size_t> column_widths(std::optional<std::size_t> width) const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;  // the headings first
};

// Fits the table to the terminal. Nothing is cut when standard output is not one.
void print_table(const Table& table);

// Prints those that have rows, with a blank line before each.
void print_tables(std::initializer_list<Table> tables);

}  // namespace parley::cli
