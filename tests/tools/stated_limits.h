#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "classad/support/text.h"
#include "tests/support/scratch.h"

namespace parley::testing {

// The figure in each row of docs/limits.md, by the row's first cell.
inline const std::map<std::string, std::size_t, std::less<>>& stated_limits() {
  static const auto limits = [] {
    std::map<std::string, std::size_t, std::less<>> rows;
    for (const std::string& line : source_lines("docs/limits.md")) {
      if (line.starts_with("## What is cut short")) break;
      const std::vector<std::string_view> cells = split_list(line, "|");
      if (!line.starts_with("| ") || cells.at(0) == "What") continue;
      std::string figure(cells.at(1));
      std::erase(figure, ',');
      const int shift = figure.ends_with("MB") ? 20 : figure.ends_with("KB") ? 10 : 0;
      rows.emplace(cells[0], std::stoull(figure) << shift);
    }
    return rows;
  }();
  return limits;
}

// `pattern` so many times, with each '@' a number that counts them from 1.
inline std::string numbered(std::size_t count, std::string_view pattern) {
  std::string text;
  for (std::size_t number = 1; number <= count; ++number) {
    for (const char c : pattern) c == '@' ? text.append(std::to_string(number)) : text += c;
  }
  return text;
}

}  // namespace parley::testing
