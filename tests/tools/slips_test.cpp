#include <catch2/catch.hpp>

#include "classad/support/text.h"
#include "tests/support/cases.h"
#include "tests/tools/run.h"

namespace parley::testing {
namespace {

std::string with_bytes(std::string_view text) {
  if (text.ends_with("\\c\n")) text.remove_suffix(3);
  std::string bytes;
  for (std::size_t at = 0; (at = text.find("\\x")) != std::string_view::npos;) {
    bytes += text.substr(0, at);
    bytes += static_cast<char>(std::stoi(std::string(text.substr(at + 2, 2)), nullptr, 16));
    text.remove_prefix(at + 4);
  }
  return bytes.append(text);
}

std::vector<std::string> words_of_command(std::string_view line) {
  const std::string example = PARLEY_SOURCE_DIR "/tools/example/";
  std::vector<std::string> words;
  for (const std::string_view word : split_list(line, " ")) {
    const bool negotiates = word == "NEGOTIATE";
    words.push_back(negotiates || word == "SIMULATE" ? to_lower(word) : std::string(word));
    if (words.back() != word) words.insert(words.end(), {"--machines", example + "machines.ads"});
    if (negotiates) words.insert(words.end(), {"--jobs", example + "jobs.ads"});
  }
  return words;
}

TEST_CASE("a file as people save or type it is read rightly, or the message names the cause") {
  const std::vector<TextCase> cases = read_text_cases("tests/data/slips.txt");
  REQUIRE_FALSE(cases.empty());
  for (const TextCase& test : cases) {
    const std::size_t end = test.text.find('\n');
    const Scratch files;
    files.write("in", with_bytes(test.text.substr(end + 1)));
    const Outcome outcome =
        run_parley(words_of_command(test.text.substr(0, end)), {.folder = files.folder()});
    CAPTURE(test.title, outcome.err);
    const std::string success = outcome.err.empty() ? "quiet" : "warns";
    CHECK((outcome.status == 1 ? "fails" : success) == test.expected.front());
    CHECK(outcome.status <= 1);
    for (std::size_t i = 1; i < test.expected.size(); ++i) {
      CHECK_THAT(outcome.err + outcome.out, Catch::Contains(test.expected[i]));
    }
  }
}

}  // namespace
}  // namespace parley::testing
