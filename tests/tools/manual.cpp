#include "tests/tools/manual.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "tests/support/scratch.h"

namespace parley::testing {

std::string Example::text() const { return fmt::format("{}\n", fmt::join(lines, "\n")); }

std::vector<std::string> manual_pages() {
  std::vector<std::string> pages{"README.md"};
  for (const auto& file : std::filesystem::directory_iterator(PARLEY_SOURCE_DIR "/docs")) {
    if (file.path().extension() == ".md") pages.push_back("docs" / file.path().filename());
  }
  std::ranges::sort(pages);
  return pages;
}

std::vector<Example> examples_in(std::string_view page) {
  std::vector<Example> examples;
  std::string heading;
  bool fenced = false;
  bool open = false;
  for (const std::string& line : source_lines(page)) {
    const std::string_view text = trim(line);
    if (text.empty()) continue;
    if (text.starts_with("```") || !(fenced || line.starts_with("    "))) {
      fenced = fenced != text.starts_with("```");
      open = false;
      if (line.starts_with('#')) heading = line;
      continue;
    }
    if (!std::exchange(open, true)) examples.push_back({heading});
    std::vector<std::string>& lines = examples.back().lines;
    if (!lines.empty() && lines.back().ends_with('\\')) {
      lines.back().replace(lines.back().size() - 1, 1, text);
    } else {
      lines.emplace_back(text);
    }
  }
  return examples;
}

Example example_with(std::string_view page, std::string_view text) {
  for (const Example& example : examples_in(page)) {
    if (example.text().find(text) != std::string::npos) return example;
  }
  throw std::runtime_error(fmt::format("{} has no example with {}", page, text));
}

std::vector<Transcript> transcripts_in(std::string_view page) {
  std::vector<Transcript> transcripts;
  for (const Example& example : examples_in(page)) {
    if (!example.lines.front().starts_with("$ ")) continue;
    for (const std::string& line : example.lines) {
      if (line.starts_with("$ ")) {
        transcripts.push_back({line.substr(2)});
      } else if (line != "...") {
        transcripts.back().output.push_back(line);
      }
    }
  }
  return transcripts;
}

}  // namespace parley::testing
