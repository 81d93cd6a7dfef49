#include <cmath>
#include <random>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "accountant/priorities.h"
#include "tests/accountant/sample.h"

namespace parley::accountant {
namespace {

using testing::kAna;
using testing::kBo;
using testing::kCy;
using testing::sample_cycle;
using testing::sample_policy;

Standings settled_at(std::int64_t time) {
  Standings standings;
  settle(standings, sample_cycle(time));
  return standings;
}

TEST_CASE("a newcomer has the best real priority, times the factor that applies") {
  const config::Policy policy = sample_policy();
  Standings standings;
  CHECK(effective_priority(standings, policy, kCy) == 500);
  CHECK(effective_priority(standings, policy, kBo) == 5);
  standings.submitters[kBo] = {.real_priority = 3, .factor = 7};
  CHECK(effective_priority(standings, policy, kBo) == 21);
}

TEST_CASE("one half-life closes half the gap to usage") {
  Standings standings = settled_at(1000);
  advance(standings, sample_policy(), 4600);
  CHECK(standings.submitters[kAna].real_priority == (0.5 + 8) / 2);
  CHECK(standings.submitters[kAna].accumulated_seconds == 8 * 3600);
  CHECK(standings.groups["physics"].past_usage == 4);
  CHECK(standings.groups["physics"].own_past_usage == 0);
  CHECK(standings.groups["physics.higgs"].own_past_usage == 4);
  CHECK(standings.groups["<none>"].accumulated_seconds == 21 * 3600);
}

TEST_CASE("whoever a cycle does not list decays: a submitter to 0.5, a group to 0") {
  const config::Policy policy = sample_policy();
  Standings standings = settled_at(0);
  advance(standings, policy, 3600);
  settle(standings, Cycle{.time = 3600});
  advance(standings, policy, 7200);
  CHECK(standings.submitters[kAna].real_priority == 4.25 / 2);
  advance(standings, policy, 3600 * 11);
  CHECK(standings.submitters[kAna].real_priority == 0.5);
  CHECK(standings.submitters[kAna].accumulated_seconds == 8 * 3600);
  CHECK(standings.groups["physics"].past_usage == Approx(4.0 / 1024));
}

TEST_CASE("however the clock wanders, each second is charged once") {
  const config::Policy policy = sample_policy();
  std::mt19937 random(7);
  Standings standings = settled_at(0);
  std::int64_t latest = 0;
  for (int step = 0; step < 200; ++step) {
    const std::int64_t now = latest + std::uniform_int_distribution(-300, 300)(random);
    advance(standings, policy, now);
    latest = std::max(latest, now);
  }
  const double kept = std::pow(0.5, static_cast<double>(latest) / 3600);
  CHECK(standings.time == latest);
  CHECK(standings.submitters[kBo].accumulated_seconds == static_cast<double>(12 * latest));
  CHECK(standings.submitters[kBo].real_priority == Approx(0.5 * kept + 12 * (1 - kept)));
}

struct Import {
  config::Policy policy = sample_policy();
  Standings standings;
  Warnings warnings;

  void read(std::string_view text) {
    apply_priorities(standings, classad::read_ads_from_text(text, "prio"), policy, warnings);
  }
  double priority(std::string_view name) const {
    return effective_priority(standings, policy, name);
  }
};

TEST_CASE_METHOD(Import, "both layouts of condor_userprio give the same standings") {
  read(GENERATE(R"(Name = "cy@example.org"
Priority = 6000.0
PriorityFactor = 2000.0
Floor = 2
Ceiling = 6
AccumulatedUsage = 10.0
WeightedAccumulatedUsage = 80.0

MyType = "Machine"
Name = "slot1@n1"

MyType = "Accounting"
Name = "Chem"
IsAccountingGroup = true
Priority = 500.0
WeightedAccumulatedUsage = 5.0

Name = "physics2.bo@example.org"
Priority = 40
PriorityFactor = 0.0
Ceiling = -1
)",
                R"(LastUpdate = 1700000000
NumSubmittors = 3
ConcurrencyLimit_db2 = 4.0
Name1 = "Chem"
IsAccountingGroup1 = true
Priority1 = 500.0
WeightedAccumulatedUsage1 = 5.0
name3 = "cy@example.org"
Priority3 = 6000.0
PriorityFactor3 = 2000.0
Floor3 = 2
Ceiling3 = 6
WeightedAccumulatedUsage3 = 80.0
Name12 = "physics2.bo@example.org"
Priority12 = 40
PriorityFactor12 = 0.0
Ceiling12 = -1
)"));
  CHECK(warnings.empty());
  CHECK(standings.submitters.size() == 2);
  CHECK(standings.submitters[kCy] == SubmitterStanding{3, 2000, 2, 6, 0, 80, 6000});
  CHECK(standings.submitters[kBo] == SubmitterStanding{.real_priority = 4, .given_priority = 40});
  CHECK(standings.groups["chem"].accumulated_seconds == 5);
}

TEST_CASE_METHOD(Import, "an imported priority comes back to the last digit, until it decays") {
  std::mt19937 random(3);
  std::uniform_real_distribution<double> figures(500, 1e7);
  standings.time = 0;
  for (int round = 0; round < 300; ++round) {
    const double given = figures(random);
    read(fmt::format("Name = \"u{}@x\"\nPriority = {}\n{}", round, given,
                     round % 2 == 0 ? "PriorityFactor = 937.0\n" : ""));
    REQUIRE(priority(fmt::format("u{}@x", round)) == given);
  }
  const double before = priority("u0@x");
  advance(standings, policy, 3600);
  CHECK(priority("u0@x") == Approx(before / 2));
}

TEST_CASE_METHOD(Import, "an import overrides only what it states") {
  standings.submitters[kCy] = {
      .real_priority = 9, .factor = 4, .floor = 1, .ceiling = 5, .usage = 3};
  read("Name = \"cy@example.org\"\nPriority = 8\nCeiling = -1\n");
  CHECK(standings.submitters[kCy] == SubmitterStanding{2, 4, 1, std::nullopt, 3, 0, 8});
  read("Name = \"cy@example.org\"\nFloor = 0\nCeiling = 0\n");
  CHECK(standings.submitters[kCy] == SubmitterStanding{2, 4, 0, 0.0, 3, 0, 8});
}

TEST_CASE_METHOD(Import, "a group's imported use includes its subgroups' once") {
  const bool rolled_up = GENERATE(false, true);
  read(fmt::format(R"(Name1 = "<none>"
Priority1 = {}
WeightedAccumulatedUsage1 = {}
Name2 = "Physics"
WeightedAccumulatedUsage2 = {}
Name3 = "Physics.higgs"
WeightedAccumulatedUsage3 = 100
)",
                   rolled_up ? 0 : 500, rolled_up ? 111 : 1, rolled_up ? 110 : 10));
  CHECK(standings.submitters.empty());
  CHECK(standings.groups["<none>"].accumulated_seconds == 111);
  CHECK(standings.groups["physics"].accumulated_seconds == 110);
}

TEST_CASE_METHOD(Import, "an odd entry is named, and the rest are read") {
  const auto [entry, complaint] = GENERATE(table<std::string, std::string>({
      {"Priority = 700", "no Name"},
      {"Name = \"a@x\"\nPriority = \"high\"", "a@x: Priority = \"high\" is ignored"},
      {"Name = \"a@x\"\nPriority = -4", "a@x: Priority = -4 is ignored"},
      {"Name = \"a@x\"\nPriority = 0", "a@x: Priority 0"},
      {"Name = \"a@x\"\nPriority = real(\"NaN\")", "a@x: Priority"},
      {"Name = \"a@x\"\nPriority = 10", "below 500"},
      {"Name = \"a@x\"\nCeiling = Ceiling", "a@x: Ceiling"},
      {"Name = \"a@x\"\nFloor = 5\nCeiling = 4", "Floor is above Ceiling"},
      {"Name = \"a\"\nPriority = 700", "@domain"},
      {"Name = \"cy@example.org\"\nFloor = 1", "listed again"},
      {"Name = \"a@x\"\nShare = 2000", "a@x: it sets nothing"},
      {"Name = \"a@x\"\nFloor = 1\nFactor = 2000", "did you mean PriorityFactor?"},
  }));
  read("Name = \"cy@example.org\"\nPriority = 900\n\n" + entry + "\n");
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].where == Location{"prio", 4});
  CHECK_THAT(warnings[0].message, Catch::Contains(complaint));
  CHECK(priority(kCy) == 900);
  CHECK(priority("a@x") > 0);
}

TEST_CASE_METHOD(Import, "a file of other ads alone gets a warning") {
  read("MyType = \"Machine\"\nName = \"slot1@n1\"\n");
  CHECK(warnings.size() == 1);
  CHECK(standings == Standings{});
}

}  // namespace
}  // namespace parley::accountant
