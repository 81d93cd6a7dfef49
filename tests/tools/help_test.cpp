#include <catch2/catch.hpp>
#include <wordexp.h>

#include "classad/support/error.h"
#include "tests/tools/run.h"
#include "tools/cli/command.h"

namespace parley::cli {
namespace {

// What a shell would pass to `parley`. A pipe or a redirection fails the test.
std::vector<std::string> arguments_of(const std::string& line) {
  wordexp_t words{};
  REQUIRE(wordexp(line.c_str(), &words, WRDE_NOCMD) == 0);
  std::vector<std::string> arguments(words.we_wordv + 1, words.we_wordv + words.we_wordc);
  wordfree(&words);
  return arguments;
}

TEST_CASE("every command's --help has examples of that command, and they parse") {
  const CommandHelp parley = describe_commands(add_commands);
  REQUIRE(parley.family().size() > parley.subcommands.size() + 1);
  for (const CommandHelp* command : parley.family()) {
    INFO(command->path << " needs a call of Command::example()");
    CHECK_FALSE(command->examples.empty());
    const std::string help = testing::run_parley(arguments_of(command->path + " --help")).out;
    for (const std::string& example : command->examples) {
      CAPTURE(example);
      CHECK_THAT(help, Catch::Contains("\n  " + example + "\n"));
      CHECK_THAT(example, Catch::StartsWith(command->path));
      CHECK_THAT(check_command_line(arguments_of(example), add_commands),
                 Catch::StartsWith(command->path));
    }
  }
}

TEST_CASE("checking a command line finds what running it would refuse") {
  const char* line = GENERATE("parley histroy", "parley history --colour", "parley submit",
                              "parley config", "parley history --since soon");
  CAPTURE(line);
  CHECK_THROWS_AS(check_command_line(arguments_of(line), add_commands), Error);
}

}  // namespace
}  // namespace parley::cli
