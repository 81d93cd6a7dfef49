#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/scratch.h"

namespace parley::testing {

// In a file, a case is "== TITLE", its text, "----" and the lines expected.
struct TextCase {
  std::string title;
  std::string text;
  std::vector<std::string> expected;

  // Cuts each line as the expected one is cut: one that ends in "..." gives only the start.
  std::vector<std::string> abridged(std::vector<std::string> lines) const {
    for (std::size_t i = 0; i < std::min(lines.size(), expected.size()); ++i) {
      if (!expected[i].ends_with("...")) continue;
      lines[i].resize(std::min(lines[i].size(), expected[i].size() - 3));
      lines[i] += "...";
    }
    return lines;
  }
};

inline std::vector<TextCase> read_text_cases(std::string_view file) {
  std::vector<TextCase> cases;
  bool in_answer = false;
  for (const std::string& line : source_lines(file)) {
    if (line.starts_with("== ")) {
      cases.push_back({line});
      in_answer = false;
    } else if (cases.empty()) {
      continue;
    } else if (line == "----") {
      in_answer = true;
    } else if (!in_answer) {
      cases.back().text.append(line).push_back('\n');
    } else if (!line.empty()) {
      cases.back().expected.push_back(line);
    }
  }
  return cases;
}

}  // namespace parley::testing
