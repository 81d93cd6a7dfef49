#include "tests/fuzz/target.h"

#include <cstdlib>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "classad/support/unicode.h"

namespace parley::fuzz {

std::map<std::string_view, Target::Run>& Target::all() {
  static std::map<std::string_view, Run> targets;
  return targets;
}

void require(bool holds, std::string_view promise, std::string_view evidence) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n{}\n", promise, printable(evidence));
  std::abort();
}

std::vector<Part> parts_of(std::string_view input) {
  constexpr std::string_view kMark = "\n%% ";
  std::vector<Part> parts;
  for (std::string_view title;;) {
    const std::size_t mark = input.find(kMark);
    parts.push_back({title, input.substr(0, mark)});
    if (mark == std::string_view::npos) return parts;
    input.remove_prefix(mark + kMark.size());
    title = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(title.size() + 1, input.size()));
  }
}

std::map<std::string, std::string> files_in(std::string_view input) {
  std::map<std::string, std::string> files;
  for (const auto& [title, text] : parts_of(input)) files.emplace(title, text);
  return files;
}

bool is_json(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = 10'000;
  boost::system::error_code fault;
  boost::json::parse(text, fault, {}, options);
  return !fault;
}

}  // namespace parley::fuzz
