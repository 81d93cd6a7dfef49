#include <catch2/catch.hpp>

#include "tests/support/scratch.h"
#include "tests/tools/run.h"

namespace parley::testing {
namespace {

TEST_CASE("eval prints a line for each expression, with ads from text or a file") {
  const Scratch scratch;
  const std::string slot = scratch.write("slot.ad", "Memory = 4096\r\nArch = \"X86_64\"\r\n");
  const Outcome outcome =
      run_parley({"eval", "--my", "[Want = 1024]", "--target", slot, "--now", "60", "--",
                  "TARGET.Memory / Want", "{Arch, time()}", "-Want"});
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "4\n{ \"X86_64\",60 }\n-1024\n");
}

TEST_CASE("eval says why a value is error") {
  const Outcome outcome = run_parley({"eval", "--json", "--my", "[a = a]", "a", "sqrt(4)"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::Contains(R"({"type": "error"})"));
  CHECK_THAT(outcome.err, Catch::Contains("refers to itself") && Catch::Contains("sqrt()"));
}

TEST_CASE("eval refuses bad syntax, a file of several ads, and wrong usage") {
  const Scratch scratch;
  const Outcome syntax = run_parley({"eval", "1", "2 +"});
  CHECK(syntax.status == 1);
  CHECK(syntax.out.empty());
  CHECK_THAT(syntax.err, Catch::Contains("expression 2:1:4"));
  CHECK(run_parley({"eval", "--my", scratch.write("two.ads", "a = 1\n\na = 2\n"), "a"}).status ==
        1);
  CHECK(run_parley({"eval"}).status == 2);
  CHECK(run_parley({"eval", "--batch", "1"}).status == 2);
}

TEST_CASE("eval --batch answers each line, and stops at one that is no request") {
  const Outcome outcome =
      run_parley({"eval", "--batch"}, {.input = R"({"expr": "{a, 1e999}", "my": "[a = 2.0]"}

{"expr": "1 +"}
{"exp": "1"}
)"});
  CHECK(
      outcome.out ==
      R"({"type": "list", "value": [{"type": "real", "value": 2.0}, {"type": "real", "value": "INF"}]}
{"type": "parse-error"}
)");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Catch::Contains("standard input:4"));
}

}  // namespace
}  // namespace parley::testing
