// A clock that jumps, while the server runs or between its runs.
#include <catch2/catch.hpp>

#include "accountant/usage_series.h"
#include "collector/plan_requests.h"
#include "tests/collector/bench.h"

namespace parley::live {
namespace {

constexpr std::int64_t kSomeHours = 5 * 3600;
constexpr std::int64_t kYears = 3650 * 86'400;

struct Jumpy : Bench {
  Jumpy()
      : Bench(
            "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 4\nGROUP_RESERVABLE_physics = true\n"
            "RESERVATION_AT_END = kill\nLEDGER_RETENTION_DAYS = 3") {}

  // The worker's own clock runs on steadily.
  void jump(std::int64_t seconds) {
    UNSCOPED_INFO("a jump of " << seconds << (between_runs ? " between runs" : ""));
    if (between_runs) pool->store_figures(now);
    now += seconds;
    between_runs ? restart() : pool->follow_clock(seconds, now);
    worker.skew -= seconds;
    for (auto& [claim, run] : worker.runs) run.started += seconds;
    pass(0);
    cycle();
  }

  void run_minutes(int minutes) {
    for (int half = 0; half < 2 * minutes; ++half) {
      pass(30);
      worker.fill();
      pool->checkpoint(now);
    }
  }

  // Two minutes by each of the true clock, the wrong one and the true one again.
  void wander() {
    for (const std::int64_t seconds : {error, -error}) {
      run_minutes(2);
      jump(seconds);
    }
    run_minutes(2);
  }

  bool is_told_to_stop() { return !worker.sync().stop.empty(); }

  const std::int64_t error = GENERATE(as<std::int64_t>(), kSomeHours, -kSomeHours, kYears, -kYears);
  const bool between_runs = GENERATE(false, true);
  FakeWorker worker{*this, "n1", 4};
};

TEST_CASE_METHOD(Jumpy, "a jump of the clock is charged to nobody, and ends no claim or history") {
  submit(kAna, 3);
  worker.fill();
  worker.end(1);
  wander();
  CHECK(worker.runs.size() == 2);
  CHECK_FALSE(is_told_to_stop());
  worker.end(2);
  worker.sync();

  const double charged = standing("ana@lab").accumulated_seconds;
  CHECK(charged == 2 * 360);
  CHECK(standing("ana@lab").real_priority == Approx(2 - 1.5 * std::exp2(-360.0 / 86'400)));
  CHECK(accountant::LedgerReader(ledger).usage({}).accounts.at(0).steps.at(0).delivered == charged);
  CHECK(ask("SELECT count(*) FROM usage_rows WHERE min(delivered, promised, due, waiting) < 0") ==
        0);
  CHECK(ask("SELECT count(*) FROM matches") == 3);
  CHECK(finished().size() == 2);
}

TEST_CASE_METHOD(Jumpy, "a length of time is as long whatever the clock does") {
  submit(kAna, 1, R"(Tolerations = {[Key = "repair"; Operator = "Exists"; Seconds = 420]})");
  worker.fill();
  SECTION("a job's longest run") { act(kRoot, Verb::edit, "1", "MaxRuntime = 419"); }
  SECTION("the toleration of an admin's taint") {
    pool->mark(kRoot, {Marking::taint, "n1", {"repair:NoExecute"}}, now);
  }
  SECTION("a drain's deadline") {
    pool->mark(kRoot, {Marking::drain, "n1", {}, "", true, 420}, now);
  }
  SECTION("the toleration of a machine's own taint") {
    if (between_runs) return;  // It is dated afresh.
    worker.request.machine.set(
        names().taints, classad::parse_expression(R"({[Key = "repair"; Effect = "NoExecute"]})",
                                                  classad::Syntax::new_style));
    worker.fill();
  }
  wander();
  CHECK_FALSE(is_told_to_stop());
  run_minutes(1);
  CHECK(is_told_to_stop());
}

TEST_CASE_METHOD(Jumpy, "leases and ads run out on time after a jump") {
  const std::int64_t id = submit(kAna, 1);
  worker.fill();
  run_minutes(1);
  advertise(R"(Name = "slot1@idle"; Cpus = 1; Requirements = false)");
  jump(error);
  pass(121);
  CHECK(pool->cluster_status(id).running == 1);
  pass(1);
  CHECK(pool->cluster_status(id).running == 0);
  CHECK(standing("ana@lab").accumulated_seconds == 60 + 120);
  if (between_runs) return;
  pass(777);
  CHECK(pool->slots().find("slot1@idle") != nullptr);
  pass(1);
  CHECK(pool->slots().find("slot1@idle") == nullptr);
}

TEST_CASE_METHOD(Jumpy, "a booking and its jobs outlast a clock that leaps and returns") {
  worker.fill();
  const std::string json =
      fmt::format(R"({{"deadline": {}, "stages": [{{"duration": 420}}]}})", now + 420);
  pool->book(kAna, {}, {{}, "physics", protocol::read_definition(protocol::Fields::parse(json))},
             now);
  submit(kAna, 1, R"(Reservation = "r1")");
  worker.fill();
  wander();
  CHECK(ask("SELECT count(*) FROM reservations") == 1);
  CHECK(worker.runs.size() == 1);
  CHECK_FALSE(is_told_to_stop());
  run_minutes(1);
  CHECK(is_told_to_stop());
}

TEST_CASE_METHOD(Jumpy, "a hold neither lapses nor costs for a jump") {
  submit(kBo, 2);
  worker.fill();
  submit(kAna, 1, "RequestCpus = 4");
  cycle();
  wander();
  const reservations::HoldAccount holds = pool->keeper().holds(now);
  CHECK(holds.entries.at(0).hold.since == now - 360);
  CHECK(holds.idle_core_seconds == 2 * 360);
}

TEST_CASE("a job that ended while the server was long away is charged until the server stopped") {
  Bench bench;
  FakeWorker worker(bench, "n1", 4);
  bench.submit(kAna, 1);
  worker.fill();
  bench.pass(60);
  bench.pool->checkpoint(bench.now);
  bench.now += 10;
  worker.end(1);
  bench.now += kSomeHours;
  bench.restart();
  bench.pass(5);
  worker.sync();
  CHECK(bench.finished().size() == 1);
  CHECK(bench.standing("ana@lab").accumulated_seconds == 60);
}

}  // namespace
}  // namespace parley::live
