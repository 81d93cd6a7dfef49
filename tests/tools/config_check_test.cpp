#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "classad/support/text.h"
#include "tests/support/scratch.h"
#include "tests/tools/run.h"

namespace parley::testing {
namespace {

struct CheckCase {
  std::string title;
  std::string config;
  std::string machines;
  std::vector<std::string> expected;
};

std::string slots_described_by(std::string_view line) {
  const std::vector<std::string_view> words = split_list(line);
  std::string ads;
  for (int i = 0; i < std::stoi(std::string(words.at(1))); ++i) {
    ads += fmt::format(
        "Name = \"slot1@n{0}\"\nMachine = \"n{0}\"\nState = \"Unclaimed\"\nRequirements = true\n"
        "Cpus = {1}\nMemory = 8000\nDisk = 100000\nPartitionableSlot = {2}\n\n",
        i, words.at(2), words.size() > 3);
  }
  return ads;
}

std::vector<CheckCase> read_check_cases() {
  std::vector<CheckCase> cases;
  bool in_answer = false;
  for (const std::string& line : source_lines("tests/data/config_check.txt")) {
    if (line.starts_with("== ")) {
      cases.push_back({line});
      in_answer = false;
    } else if (line.starts_with("#slots ")) {
      cases.back().machines = slots_described_by(line);
    } else if (line == "----") {
      in_answer = true;
    } else if (!line.empty() && !cases.empty()) {
      in_answer ? cases.back().expected.push_back(line) : void(cases.back().config += line + "\n");
    }
  }
  return cases;
}

Outcome run_check(const CheckCase& test, bool json) {
  const Scratch files;
  files.write("pool.conf", test.config);
  files.write("slots.ads", test.machines);
  std::vector<std::string> words{"config", "check", "--config", "pool.conf"};
  if (!test.machines.empty()) words.insert(words.end(), {"--machines", "slots.ads"});
  if (json) words.emplace_back("--json");
  return run_parley(words, {.folder = files.folder()});
}

TEST_CASE("config check finds what each case lists, and no more") {
  for (const CheckCase& test : read_check_cases()) {
    const Outcome outcome = run_check(test, true);
    INFO(test.title << "\n" << outcome.out << outcome.err);
    const boost::json::value report = boost::json::parse(outcome.out);
    const boost::json::array& findings = report.at("findings").as_array();
    CHECK(outcome.status == (report.at("errors") == 0 ? 0 : 1));
    CHECK(findings.size() == test.expected.size());
    for (std::size_t i = 0; i < std::min(findings.size(), test.expected.size()); ++i) {
      const auto text = [&](const char* key) { return findings[i].at(key).as_string().c_str(); };
      const std::size_t colon = test.expected[i].find(": ");
      CHECK(fmt::format("{} {} {}", findings[i].at("line").as_int64(), text("severity"),
                        text("kind")) == test.expected[i].substr(0, colon));
      CHECK_THAT(fmt::format("{}; {}", text("message"), text("remedy")),
                 Catch::Contains(test.expected[i].substr(colon + 2)));
      CHECK(findings[i].at("file") == "pool.conf");
    }
  }
}

TEST_CASE("config check prints each finding with its remedy, and then the tree") {
  const Outcome outcome = run_check(
      {.config = "GROUP_NAMES = a\r\nGROUP_QUOTA_DYNAMIC_a = 0.25\r\nGROUP_RECLAM = true\r\n",
       .machines = slots_described_by("#slots 4 8")},
      false);
  CHECK(outcome.status == 1);
  CHECK(outcome.out == R"(pool.conf:3: error: GROUP_RECLAM is not a knob, so it has no effect
    did you mean GROUP_RECLAIM?

1 error, 0 warnings, 0 notes

GROUP   CONFIGURED  QUOTA  DEMAND  USAGE  SURPLUS
<none>           -     32       0      0        0
  a            25%      8       0      0   capped
)");
}

}  // namespace
}  // namespace parley::testing
