#include <catch2/catch.hpp>

#include "collector/ad_store.h"
#include "tests/collector/bench.h"

namespace parley::live {
namespace {

constexpr std::string_view kPlacementKnobs = R"(
  GROUP_NAMES = ops
  CRITICAL_GROUPS = ops
  PRIORITY_CLASS_high = 10
)";

TEST_CASE("a malformed wish refuses the submission, in the base or in any one job") {
  const auto [attributes, complaint] = GENERATE(table<std::string, std::string>({
      {R"(Spread = {[Key = "Rack"; MaxSkew = 0]})", "MaxSkew is 0"},
      {R"(PriorityClass = "hihg")", "did you mean high?"},
      {R"(PriorityClass = Mine; Mine = "high")", "plain string"},
      {R"(PriorityClass = "node-critical")", "CRITICAL_GROUPS"},
      {R"(Profile = "fast")", "no such profile"},
  }));
  CAPTURE(attributes);
  Bench bench(kPlacementKnobs);
  CHECK_THROWS_WITH(bench.submit(kAna, 2, attributes), Catch::Contains(complaint));
  const std::vector jobs{ad_of("Cmd = 1"), ad_of(attributes)};
  CHECK_THROWS_WITH(bench.pool->submit(kAna, 1, jobs, "d", bench.now), Catch::Contains(complaint));
  CHECK(bench.pool->queue().size() == 0);
}

TEST_CASE("a wish is checked again where what it reads differs") {
  Bench bench(kPlacementKnobs);
  CHECK_THROWS_WITH(bench.submit(kAna, 3, "GangSize = 2 - ProcId"), Catch::Contains("GangSize"));
  bench.submit(kAna, 2, R"(PriorityClass = "node-critical"; AccountingGroup = "ops.ana")");
  CHECK(bench.pool->queue().size() == 2);
}

TEST_CASE("an edit may not break a wish, and only an admin changes a class") {
  Bench bench(kPlacementKnobs);
  bench.submit(kAna, 1, R"(Spread = {[Key = "Rack"; MaxSkew = Skew]}; Skew = 1)");
  const classad::Ad before = bench.job(1);
  CHECK_THROWS_WITH(bench.act(kAna, Verb::edit, "1.0", "Skew = 0"), Catch::Contains("MaxSkew"));
  CHECK_THROWS_WITH(bench.act(kAna, Verb::edit, "1.0", R"(PriorityClass = "high")"),
                    Catch::Contains("fixed at submission"));
  CHECK(bench.job(1) == before);
  CHECK(bench.act(kAna, Verb::edit, "1.0", "Skew = 2").changed.size() == 1);
  CHECK(bench.act(kRoot, Verb::edit, "1.0", R"(PriorityClass = "high")").changed.size() == 1);
}

TEST_CASE("a machine with malformed taints or images is refused") {
  Bench bench;
  CHECK_THROWS_WITH(bench.advertise(R"(Name = "n1"; Taints = {[Key = "gpu"]})"),
                    Catch::StartsWith("slot n1: in Taints, Effect is missing"));
  CHECK_THROWS_WITH(bench.advertise(R"(Name = "n1"; CachedImages = {"app"})"),
                    Catch::Contains("CachedImages"));
  FakeWorker worker(bench, "n2", 4, "Taints = 7");
  CHECK_THROWS_WITH(worker.sync(), Catch::Contains("Taints is 7"));
}

TEST_CASE("a snapshot gains its daemon jobs, and loses those that wait for a machine in vain") {
  Warnings warnings;
  collector::AdStore store({classad::read_ads_from_text(R"([Name = "slot1@n1"; Machine = "n1"])")},
                           {classad::read_ads_from_text(R"(
      [ClusterId = 7; ProcId = 1; DaemonMachine = "gone"]
      [ClusterId = 7; ProcId = 2; DaemonMachine = "lost"; JobStatus = 2]
      [ClusterId = 7; ProcId = 0; GlobalJobId = "ap#7.0#5"; Daemon = true; Requirements = true]
      [ClusterId = 7; ProcId = 0; Daemon = true; Requirements = false])")},
                           1, warnings);
  store.settle_daemons(config::policy_from_text("", warnings), 9, warnings);
  std::vector<std::string> ids;
  ids.reserve(store.snapshot().jobs.size());
  for (const negotiator::Job& job : store.snapshot().jobs) {
    ids.push_back(fmt::format("{}#{}", job.id.schedd, job.id.text()));
  }
  CHECK(ids == std::vector<std::string>{"#7.2", "ap#7.0", "#7.0", "ap#7.1"});
  REQUIRE(warnings.size() == 2);
  CHECK_THAT(warnings[0].message, Catch::EndsWith("is left out"));
  CHECK_THAT(warnings[1].message, Catch::EndsWith("should end"));
}

}  // namespace
}  // namespace parley::live
