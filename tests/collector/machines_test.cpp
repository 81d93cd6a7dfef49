// Taints, cordons, drains and conditions.
#include <catch2/catch.hpp>

#include "accountant/ledger/format.h"
#include "collector/live/listing.h"
#include "tests/collector/bench.h"

namespace parley::live {
namespace {

struct Marked : Bench {
  explicit Marked(std::string_view configuration = "") : Bench(configuration) {}

  MachineReport mark(const MarkRequest& request) { return pool->mark(kRoot, request, now); }
  MachineReport taint(const std::string& text) { return mark({Marking::taint, "n1", {text}}); }

  // In steps, so that the worker keeps its lease.
  void run_for(std::int64_t seconds) {
    for (; seconds > 0; seconds -= 30) {
      pass(std::min<std::int64_t>(seconds, 30));
      worker.fill();
    }
  }

  std::vector<ClaimId> stopping() {
    std::vector<ClaimId> claims;
    for (const protocol::Stop& stop : worker.sync().stop) claims.push_back(stop.claim);
    return claims;
  }

  const classad::Ad& slot(const std::string& host) const {
    return *pool->slots().find("slot1@" + host)->ad;
  }

  FakeWorker worker{*this, "n1", 4};
};

const std::string kFiveMinutes =
    R"(Tolerations = {[Key = "repair"; Operator = "Exists"; Seconds = 300]})";

TEST_CASE_METHOD(Marked, "tainted at 1000, a job is evicted at 1300") {
  const std::int64_t id = submit(kAna, 1, kFiveMinutes);
  worker.fill();
  run_for(1000);
  SECTION("by an admin, whatever restarts") {
    taint("repair:NoExecute");
    run_for(100);
    taint("Repair:noexecute");
    restart();
  }
  SECTION("by the machine, which gives no time") {
    worker.request.machine = ad_of(R"(Cpus = 4; Memory = 8192; Disk = 100; Requirements = true;
                                      Taints = {[Key = "repair"; Effect = "NoExecute"]})");
    worker.fill();
    run_for(100);
    worker.request.machine.set(classad::Name("LoadAvg"), real(3));
  }
  SECTION("by not being ready") {
    worker.request.machine.set(names().ready, truth(false));
    worker.sync();
    pass(0);
    run_for(100);
  }
  run_for(199);
  CHECK(stopping().empty());
  CHECK(pool->urgency(now) == Urgency::none);
  CHECK(pool->urgency(now + 1) == Urgency::now);
  run_for(1);
  REQUIRE(stopping().size() == 1);
  CHECK(text_in(job(id), names().vacate_reason).ends_with(":NoExecute"));
  CHECK(ask("SELECT lost_seconds FROM evictions WHERE rule = 'taint'") == 1300);
  CHECK(ask("SELECT lost_seconds FROM monthly_activity") == 1300);

  worker.end(stopping().front(), protocol::Outcome::evicted);
  worker.sync();
  CHECK(pool->cluster_status(id).unmatched == 1);
}

TEST_CASE_METHOD(Marked, "a mark made while a cycle runs stands over its plan") {
  submit(kAna, 1);
  worker.fill();
  SECTION("a taint that is lifted evicts nobody") {
    taint("repair:NoExecute");
    const negotiator::Plan stale = plan();
    REQUIRE(stale.dismissals.size() == 1);
    taint("repair-");
    pool->end_cycle(stale, now);
    CHECK(stopping().empty());
  }
  SECTION("a cordon drops a match") {
    submit(kAna, 1);
    const negotiator::Plan stale = plan();
    mark({Marking::cordon, "n1"});
    CHECK(pool->end_cycle(stale, now) == 0);
  }
}

TEST_CASE_METHOD(Marked, "marks outlast the worker and the server") {
  worker.sync();
  taint("gpu=a100:NoSchedule");
  mark({Marking::cordon, "N1"});
  submit(kAna, 1, R"(Tolerations = {[Key = "gpu"; Value = "a100"]})");
  submit(kAna, 1);
  pass(1000);
  restart();
  CHECK(pool->marked_machines("", now).at(0).slots == 0);
  worker.crash();
  worker.fill();
  CHECK(worker.runs.empty());

  CHECK(mark({Marking::uncordon, "n1"}).in_force == std::set<std::string>{"gpu=a100:NoSchedule"});
  worker.fill();
  CHECK(worker.runs.size() == 1);
  taint("gpu:NoSchedule-");
  worker.fill();
  CHECK(worker.runs.size() == 2);
  CHECK(ask("SELECT count(*) FROM machine_marks") == 0);
}

TEST_CASE_METHOD(Marked, "a faulty mark is refused with its cause, and changes nothing") {
  worker.sync();
  const auto [text, cause] =
      GENERATE(table<std::string, std::string>({{"repair", "repair:NoExecute"},
                                                {"repair:NoExec", "NoExecute"},
                                                {":NoSchedule", "name the taint"},
                                                {"a:NoSchedule,b:NoSchedule", "is no taint"},
                                                {"two words:NoSchedule", "one key"},
                                                {"other-", "no admin has set"}}));
  CHECK_THROWS_WITH(mark({Marking::taint, "n1", {"good:NoSchedule", text}}),
                    Catch::Contains(cause));
  CHECK_THROWS_WITH(mark({Marking::cordon, "elsewhere"}), Catch::Contains("no machine"));
  {
    const FullDisk full;
    CHECK_THROWS_AS(taint("good:NoSchedule"), Refusal);
  }
  CHECK(pool->marked_machines("", now).empty());
}

TEST_CASE_METHOD(Marked, "a drain keeps to budgets until its deadline") {
  submit(kAna, 3, "DisruptionBudget = 1");
  submit(kBo, 1, "DisruptionBudget = 0");
  worker.fill();
  CHECK(mark({.verb = Marking::drain, .machine = "n1", .deadline_seconds = 100}).jobs == 4);
  run_for(10);
  REQUIRE(stopping().size() == 1);
  worker.end(stopping().front(), protocol::Outcome::evicted);
  worker.sync();
  restart();
  run_for(89);
  CHECK(worker.runs.size() == 3);
  CHECK(stopping().size() == 1);
  run_for(1);
  CHECK(stopping().size() == 3);
}

TEST_CASE_METHOD(Marked, "a drain may let jobs finish, and an uncordon ends it") {
  submit(kAna, 1);
  worker.fill();
  mark({.verb = Marking::drain, .machine = "n1", .lets_finish = true, .deadline_seconds = 600});
  submit(kAna, 1);
  run_for(599);
  CHECK(worker.runs.size() == 1);
  mark({Marking::uncordon, "n1"});
  run_for(60);
  CHECK(worker.runs.size() == 2);
  CHECK(stopping().empty());
}

TEST_CASE("silent machines gain NoExecute in turn, and their jobs move only after the lease") {
  Marked bench("JOB_DEFAULT_LEASE_DURATION = 1000\n");
  FakeWorker other(bench, "n2", 1);
  const std::int64_t id = bench.submit(kAna, 5);
  other.fill();
  bench.worker.fill();
  const std::int64_t silent = bench.now;
  bench.pass(92);
  CHECK(defines(bench.slot("n2"), names().unreachable));
  CHECK(integer_in(bench.slot("n1"), names().unreachable_since) == bench.now);
  bench.pass(9);
  CHECK_FALSE(defines(bench.slot("n2"), names().unreachable_since));
  bench.pass(1);
  CHECK(integer_in(bench.slot("n2"), names().unreachable_since) == bench.now);

  bench.pass(290);
  bench.cycle();
  CHECK(bench.ask("SELECT count(*) FROM evictions") == 4);
  FakeWorker spare(bench, "n3", 8);
  while (bench.now < silent + 990) {
    CHECK(other.sync().stop.empty());
    spare.fill();
    CHECK(spare.runs.empty());
    bench.pass(30);
  }
  CHECK_FALSE(defines(bench.slot("n2"), names().unreachable));
  bench.pass(30);
  spare.fill();
  CHECK(spare.runs.size() == 4);
  CHECK(bench.pool->cluster_status(id).running == 5);
}

TEST_CASE("slots publish what is allocatable, used and free") {
  Bench bench;
  FakeWorker worker(bench, "n1", 8, R"(Dongles = 5; MachineResources = "Cpus Memory Dongles")");
  bench.submit(kAna, 3, "RequestDongles = 2");
  worker.fill();
  const std::vector<classad::Ad> ads = protocol::decode_ads(
      list_slots({*bench.pool->slots().find("slot1@n1")},
                 {.attributes = "AllocatableDongles, UsedDongles, FreeDongles"}));
  CHECK(ads.at(0) == ad_of("AllocatableDongles = 5; UsedDongles = 4; FreeDongles = 1"));
}

TEST_CASE("a ledger from before machines had marks keeps its evictions") {
  using accountant::sql::Connection;
  const testing::Scratch scratch;
  const std::string path = scratch.path("old.db");
  {
    Connection connection(path, Connection::Mode::write);
    accountant::sql::Transaction transaction(connection, Connection::Mode::write);
    accountant::migrate(transaction, accountant::ledger_migrations().first(4));
    connection.execute(R"sql(
      INSERT INTO cycles VALUES (1, 10, 10);
      INSERT INTO match_rows VALUES (1, 0, 10, '2.0', 'n1', 'ana', 'g', 1, 'ap');
      INSERT INTO eviction_rows VALUES (1, 0, 0, 'n1', '1.0', 'ap', 'bo', 'g', 2, 30, 'rank'))sql");
    transaction.commit();
  }
  const auto evictions = [&] {
    std::size_t count = 0;
    accountant::LedgerReader(path).for_each_match({.only_evicting = true},
                                                  [&](const auto& /*cycle*/, const auto& match) {
                                                    count += match.evictions.size();
                                                    return true;
                                                  });
    return count;
  };
  CHECK(evictions() == 1);
  Store store(path);
  store.write(Marks{.name = "n1", .cordoned = true});
  CHECK(store.load().marks.at(0).cordoned);
  CHECK(evictions() == 1);
  CHECK(Connection(path, Connection::Mode::read)
            .integer("SELECT sum(lost_seconds) FROM monthly_activity") == 60);
}

}  // namespace
}  // namespace parley::live
