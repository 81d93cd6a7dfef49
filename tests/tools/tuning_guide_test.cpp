#include <fstream>

#include <catch2/catch.hpp>

#include "classad/support/text.h"
#include "tests/tools/run.h"

namespace parley::testing {
namespace {

struct Transcript {
  std::string command;
  std::vector<std::string> lines;
};

// Each indented "$ parley ..." of the page, with the lines shown below it.
std::vector<Transcript> transcripts_in(const std::filesystem::path& page) {
  std::vector<Transcript> found;
  std::ifstream file(page);
  bool in_block = false;
  for (std::string line; std::getline(file, line);) {
    const std::string_view text = trim(line);
    if (line.starts_with("    $ parley ")) {
      found.push_back({std::string(text.substr(text.find("parley") + 7))});
      in_block = true;
    } else if (!text.empty() && !line.starts_with("    ")) {
      in_block = false;
    } else if (in_block && found.back().command.ends_with('\\')) {
      found.back().command.back() = ' ';
      found.back().command += text;
    } else if (in_block && !text.empty() && text != "...") {
      found.back().lines.emplace_back(text);
    }
  }
  return found;
}

TEST_CASE("the guide to tuning quotas shows what the commands print") {
  const std::filesystem::path source = PARLEY_SOURCE_DIR;
  const std::vector<Transcript> transcripts = transcripts_in(source / "docs/tuning-quotas.md");
  REQUIRE(transcripts.size() >= 4);
  for (const Transcript& shown : transcripts) {
    const std::vector<std::string_view> words = split_list(shown.command, " ");
    const Outcome outcome =
        run_parley({words.begin(), words.end()}, {.folder = source / "tools/example/tuning"});
    CAPTURE(shown.command);
    for (const std::string& line : shown.lines)
      CHECK_THAT(outcome.out + outcome.err, Catch::Contains(line));
  }
}

}  // namespace
}  // namespace parley::testing
