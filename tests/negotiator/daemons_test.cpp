#include "negotiator/placement/daemons.h"

#include <random>
#include <set>

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/evaluate.h"
#include "classad/parse.h"
#include "classad/support/text.h"
#include "tests/support/cases.h"

namespace parley::negotiator {
namespace {

// The top of the file of cases explains its lines.
struct DaemonPool {
  explicit DaemonPool(std::string_view text) {
    for (const std::string_view line : split_list(text, "\n")) {
      const std::string_view name = line.substr(0, line.find(' '));
      const std::string_view rest = line.substr(name.size());
      const std::vector<std::string_view> parts = split_list(name, "@.");
      if (name.find('@') != std::string_view::npos) {
        machines.push_back(
            {std::string(name), classad::parse_ad(fmt::format(
                                    R"([Name = "{}"; Machine = "{}"; SlotID = 1; Cpus = 4; {}])",
                                    name, parts[1], rest))});
      } else {
        jobs.push_back({{std::stoi(std::string(parts[0])), std::stoi(std::string(parts[1]))},
                        classad::parse_ad(fmt::format(
                            R"([Owner = "ana"; Daemon = true; Requirements = true; {}])", rest))});
      }
    }
  }

  DaemonChanges plan() const {
    Warnings warnings;
    return plan_daemons({machines, jobs}, config::policy_from_text("", warnings), 2000);
  }

  // A new job is shown with the slots on which its Requirements hold now.
  std::vector<std::string> changes() const {
    classad::Evaluator evaluator(2000);
    const DaemonChanges planned = plan();
    std::vector<std::string> lines;
    for (const Job& job : planned.create) {
      std::set<std::string> fitting;
      for (const Machine& slot : machines) {
        if (evaluator.attribute(classad::Name("Requirements"), job.ad, &slot.ad).is_true()) {
          fitting.insert(slot.name);
        }
      }
      const classad::Value host = evaluator.attribute(classad::Name("DaemonMachine"), job.ad);
      lines.push_back(fmt::format("create {} on {} [{}]", job.id.text(), host.as_string(),
                                  fmt::join(fitting, " ")));
    }
    lines.reserve(lines.size() + planned.remove.size());
    for (const JobId& id : planned.remove) lines.push_back("remove " + id.text());
    return lines;
  }

  void apply(const DaemonChanges& planned) {
    std::erase_if(jobs,
                  [&](const Job& job) { return std::ranges::count(planned.remove, job.id) > 0; });
    jobs.insert(jobs.end(), planned.create.begin(), planned.create.end());
  }

  std::vector<Machine> machines;
  std::vector<Job> jobs;
};

TEST_CASE("a template has a job on each eligible host, whatever the order of ads") {
  const auto cases = testing::read_text_cases("tests/data/placement_daemons.txt");
  REQUIRE_FALSE(cases.empty());
  std::mt19937 random(1);
  for (const testing::TextCase& test : cases) {
    INFO(test.title);
    DaemonPool pool(test.text);
    for (int round = 0; round < 5; ++round) {
      CHECK(pool.changes() == test.expected);
      std::shuffle(pool.machines.begin(), pool.machines.end(), random);
      std::shuffle(pool.jobs.begin(), pool.jobs.end(), random);
    }
    pool.apply(pool.plan());
    CHECK(pool.changes().empty());
  }
}

}  // namespace
}  // namespace parley::negotiator
