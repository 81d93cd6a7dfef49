#include "tools/cli/table.h"

#include <algorithm>
#include <numeric>

#include <sys/ioctl.h>
#include <unistd.h>

#include "classad/support/unicode.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kNarrowestText = 8;
constexpr std::size_t kNarrowestJob = 12;
// One freak cell runs on past its column, so that it does not pad every row.
constexpr std::size_t kWidestColumn = 200;

std::optional<std::size_t> terminal_width() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col == 0 ? 80 : size.ws_col;
}

bool can_shorten(Cells cells) { return cells != Cells::whole_text && cells != Cells::numbers; }

std::string fitted(std::string_view cell, Cells cells, std::size_t width) {
  if (!can_shorten(cells) || display_width(cell) <= width) return std::string(cell);
  if (cells == Cells::jobs) return std::string(cell.substr(cell.rfind('#') + 1));
  if (cells == Cells::submitters) {
    cell = cell.substr(0, cell.find('@'));
    while (display_width(cell) > width && cell.find('.') != std::string_view::npos) {
      cell.remove_prefix(cell.find('.') + 1);
    }
  }
  return shortened(cell, width);
}

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), rows_(1) {
  for (const Column& column : columns_) rows_[0].push_back(printable(column.heading));
}

void Table::add_row(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::vector<std::size_t> Table::column_widths(std::optional<std::size_t> width) const {
  std::vector<std::size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::clamp(display_width(row[i]), widths[i], kWidestColumn);
    }
  }
  if (!width) return widths;

  std::size_t total = std::reduce(widths.begin(), widths.end(), kColumnGap * (widths.size() - 1));
  for (; total > *width; --total) {
    std::size_t* widest = nullptr;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const bool can_shrink =
          can_shorten(columns_[i].cells) &&
          widths[i] > (columns_[i].cells == Cells::jobs ? kNarrowestJob : kNarrowestText);
      if (can_shrink && (widest == nullptr || widths[i] > *widest)) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

std::string Table::render(std::optional<std::size_t> width) const {
  const std::vector<std::size_t> widths = column_widths(width);
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Cells cells = columns_[i].cells;
      const std::string cell = width ? fitted(row[i], cells, widths[i]) : row[i];
      const std::size_t padding = widths[i] - std::min(widths[i], display_width(cell));
      const std::size_t before = cells == Cells::numbers ? padding : 0;
      text.append(before, ' ').append(cell).append(padding - before + kColumnGap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

void print_table(const Table& table) { print(table.render(terminal_width())); }

void print_tables(std::initializer_list<Table> tables) {
  for (const Table& table : tables) {
    if (table.empty()) continue;
    print("\n");
    print_table(table);
  }
}

}  // namespace parley::cli
