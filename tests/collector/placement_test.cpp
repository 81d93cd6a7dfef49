// Placement across the cycles of a live pool.
#include <catch2/catch.hpp>

#include "collector/live/survey.h"
#include "tests/collector/bench.h"

namespace parley::live {
namespace {

using protocol::Outcome;

const std::string kTwoClasses = "PRIORITY_CLASS_high = 1000\nPRIORITY_CLASS_low = 1\n";

std::size_t count_stopping(const FakeWorker& worker) {
  return std::ranges::count_if(worker.runs, [](const auto& run) { return run.second.stopping; });
}

void vacate_stopping(FakeWorker& worker) {
  for (const auto& [claim, run] : std::map(worker.runs)) {
    if (run.stopping) worker.end(claim, Outcome::evicted);
  }
  worker.sync();
}

TEST_CASE("a job counts where it is from its match on, also after a restart") {
  Bench bench;
  FakeWorker only(bench, "n1", 4);
  only.sync();
  bench.submit(kAna, 2, R"(AntiAffinity = {[Key = "Machine"]})");
  CHECK(bench.cycle() == 1);
  CHECK(bench.cycle() == 0);
  only.fill();
  bench.restart();
  only.fill();
  REQUIRE(only.runs.size() == 1);

  only.end(only.runs.begin()->first);
  only.sync();
  CHECK(bench.cycle() == 1);
}

TEST_CASE("a class evicts once, and keeps the room while its victim leaves") {
  Bench bench(kTwoClasses);
  FakeWorker worker(bench, "n1", 2);
  const std::int64_t low = bench.submit(kBo, 3, R"(PriorityClass = "low")");
  worker.fill();
  bench.submit(kAna, 1, R"(PriorityClass = "high")");
  CHECK(bench.cycle() == 1);
  for (int round = 0; round < 3; ++round) {
    bench.pass(1);
    CHECK(bench.cycle() == 0);
    worker.sync();
    CHECK(worker.runs.size() == 2);
    CHECK(count_stopping(worker) == 1);
    CHECK(bench.standing("bo@lab").usage == 1);
  }
  vacate_stopping(worker);
  CHECK(bench.cycle() == 0);
  CHECK(text_in(worker.runs.rbegin()->second.job, names().owner) == "ana");
  CHECK(bench.pool->cluster_status(low).idle == 2);
}

TEST_CASE("a victim that is still leaving counts against its disruption budget") {
  Bench bench(kTwoClasses + "PRIORITY_CLASS_middle = 5\n");
  FakeWorker first(bench, "n1", 1);
  FakeWorker second(bench, "n2", 1);
  FakeWorker third(bench, "n3", 1);
  first.sync();
  bench.submit(kBo, 2, R"(PriorityClass = "low"; DisruptionBudget = 1)");
  second.fill();
  first.fill();
  bench.submit(kBo, 1, R"(PriorityClass = "middle")");
  third.fill();
  for (int taker = 0; taker < 2; ++taker) {
    bench.submit(kAna, 1, R"(PriorityClass = "high")");
    CHECK(bench.cycle() == 1);
  }
  for (FakeWorker* worker : {&first, &second, &third}) worker->sync();
  CHECK(count_stopping(first) + count_stopping(second) == 1);
  CHECK(count_stopping(third) == 1);
}

TEST_CASE("a gang that loses a match while the cycle runs gets none") {
  Bench bench;
  FakeWorker first(bench, "n1", 2);
  FakeWorker second(bench, "n2", 2);
  first.sync();
  second.sync();
  const std::int64_t size = GENERATE(2, 4);
  const std::int64_t gang = bench.submit(kAna, 4, fmt::format("GangSize = {}", size));
  const negotiator::Plan plan = bench.plan();
  REQUIRE(plan.cycle.matches.size() == 4);

  int left = 3;
  SECTION("a member is removed") { bench.act(kAna, Verb::remove, fmt::format("{}.3", gang)); }
  SECTION("a machine leaves") {
    second.request.leaving = true;
    second.sync();
    left = 2;
  }
  const int kept = size == 4 ? 0 : left;
  CHECK(bench.pool->end_cycle(plan, bench.now) == static_cast<std::size_t>(kept));
  CHECK(bench.standing("ana@lab").usage == kept);
  CHECK(bench.ask("SELECT count(*) FROM claims") == kept);
}

TEST_CASE("a gang waits whole for one member's victim") {
  Bench bench(kTwoClasses);
  FakeWorker busy(bench, "n1", 1);
  FakeWorker empty(bench, "n2", 1);
  bench.submit(kBo, 1, R"(PriorityClass = "low")");
  busy.fill();
  empty.sync();
  const std::int64_t gang = bench.submit(kAna, 2, R"(PriorityClass = "high"; GangSize = 2)");
  REQUIRE(bench.cycle() == 2);
  busy.sync();
  CHECK(empty.sync().run.empty());

  SECTION("and starts together") {
    bench.pool->take_news();
    vacate_stopping(busy);
    CHECK(bench.pool->take_news().workers.contains("slot1@n2"));
    CHECK(busy.runs.size() == 1);
    CHECK(empty.sync().run.size() == 1);
  }
  SECTION("and gives up its room if that member's claim lapses") {
    for (int step = 0; step < 5; ++step) {
      bench.pass(30);
      CHECK(empty.sync().run.empty());
    }
    CHECK(bench.pool->cluster_status(gang).unmatched == 2);
    CHECK(bench.standing("ana@lab").usage == 0);
  }
}

TEST_CASE("a member that ends at once does not break up its gang") {
  Bench bench;
  FakeWorker quick(bench, "n1", 1);
  FakeWorker slow(bench, "n2", 1);
  quick.sync();
  slow.sync();
  bench.submit(kAna, 2, "GangSize = 2");
  REQUIRE(bench.cycle() == 2);
  quick.sync();
  quick.end(quick.runs.begin()->first);
  quick.sync();
  CHECK(slow.sync().run.size() == 1);
}

TEST_CASE("requeued members start again, together, once the rest of their gang has completed") {
  Bench bench;
  FakeWorker lost(bench, "n1", 2);
  FakeWorker kept(bench, "n2", 1);
  kept.sync();
  bench.submit(kAna, 3, "GangSize = 3");
  lost.fill();
  kept.fill();
  lost.request.leaving = true;
  lost.crash();
  lost.sync();
  CHECK(bench.cycle() == 0);

  kept.end(kept.runs.begin()->first);
  kept.sync();
  if (GENERATE(false, true)) bench.restart();
  kept.fill();
  CHECK(kept.runs.empty());
  FakeWorker(bench, "n3", 1).sync();
  CHECK(bench.cycle() == 2);
}

TEST_CASE("a rebalancing moves jobs to a new rack") {
  Bench bench;
  FakeWorker old(bench, "n1", 4, R"(Rack = "a")");
  FakeWorker fresh(bench, "n2", 4, R"(Rack = "b")");
  bench.submit(kAna, 4, R"(Spread = {[Key = "Rack"]})");
  old.fill();
  fresh.fill();

  const Survey survey(*bench.pool, {}, bench.now);
  CHECK(survey.rebalance({.most = 1}).dismissals.size() == 1);
  const auto carry_out = [&] {
    std::vector<negotiator::Dismissal> dismissals = survey.rebalance({}).dismissals;
    bench.pool->dismiss(dismissals, accountant::EvictionRule::rebalance, survey.last_claim(),
                        bench.now);
    return dismissals.size();
  };
  CHECK(carry_out() == 2);
  old.sync();
  CHECK(Survey(*bench.pool, {}, bench.now).rebalance({}).dismissals.empty());
  vacate_stopping(old);
  fresh.fill();
  CHECK(old.runs.size() == 2);
  CHECK(fresh.runs.size() == 2);
  CHECK(carry_out() == 0);
}

TEST_CASE("daemon jobs follow machines, restarts and their template") {
  Bench bench;
  CHECK_THROWS_WITH(bench.submit(kAna, 1, "Daemon = true"), Catch::Contains("only an admin"));
  CHECK_THROWS_WITH(bench.submit(kAna, 1, R"(DaemonMachine = "n1")"), Catch::Contains("server"));
  FakeWorker first(bench, "n1", 2, "Logs = true");
  FakeWorker second(bench, "n2", 2, "Logs = true");
  first.sync();
  const std::int64_t id = bench.submit(kRoot, 1, "Daemon = true; Requirements = TARGET.Logs");
  const auto settle = [&](std::int64_t seconds) {
    bench.pass(seconds);
    first.fill();
    second.fill();
  };
  settle(1);
  settle(1);
  bench.restart();
  settle(1);
  REQUIRE(first.runs.size() == 1);
  REQUIRE(second.runs.size() == 1);
  CHECK(bench.pool->cluster_status(id).jobs == 3);

  SECTION("one that ends comes back later each time, with a new id") {
    for (const std::int64_t back_off : {10, 20, 40}) {
      second.end(second.runs.begin()->first, Outcome::exited, 1);
      second.sync();
      settle(back_off - 1);
      CHECK(second.runs.empty());
      settle(1);
      REQUIRE(second.runs.size() == 1);
    }
    CHECK(integer_in(second.runs.begin()->second.job, names().proc_id) == 5);
  }
  SECTION("a machine that no longer suits loses its job") {
    second.request.machine.set(classad::Name("Logs"), truth(false));
    second.sync();
    settle(1);
    CHECK(count_stopping(first) == 0);
    CHECK(count_stopping(second) == 1);
  }
  SECTION("an edit of the cluster's Requirements unpins none") {
    CHECK(
        bench.act(kRoot, Verb::edit, std::to_string(id), R"(Requirements = TARGET.Machine == "n1")")
            .changed.size() == 1);
    settle(0);
    CHECK(count_stopping(first) == 0);
    CHECK(count_stopping(second) == 1);
  }
  SECTION("a drain leaves them") {
    CHECK(bench.pool->mark(kRoot, {Marking::drain, "n1"}, bench.now).jobs == 0);
    settle(1);
    CHECK(count_stopping(first) == 0);
  }
  SECTION("they go with the template") {
    bench.act(kRoot, Verb::remove, fmt::format("{}.0", id));
    settle(0);
    vacate_stopping(first);
    vacate_stopping(second);
    settle(1);
    CHECK(bench.pool->cluster_status(id).removed == 3);
    CHECK(bench.pool->queue().size() == 0);
  }
}

TEST_CASE("only an admin releases what an admin held") {
  Bench bench;
  const std::string id = std::to_string(bench.submit(kAna, 1));
  bench.act(kRoot, Verb::hold, id);
  bench.restart();
  CHECK(bench.act(kAna, Verb::release, id).skipped.size() == 1);
  CHECK_THROWS_WITH(bench.act(kAna, Verb::edit, id, "HeldByAdmin = undefined"),
                    Catch::Contains("protected"));
  CHECK(bench.act(kRoot, Verb::release, id).changed.size() == 1);
  bench.act(kAna, Verb::hold, id);
  CHECK(bench.act(kAna, Verb::release, id).changed.size() == 1);
}

}  // namespace
}  // namespace parley::live
