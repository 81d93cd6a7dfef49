#include <catch2/catch.hpp>

#include "accountant/ledger/format.h"
#include "collector/plan_requests.h"
#include "collector/plan_tables.h"
#include "tests/collector/bench.h"

namespace parley::live {
namespace {

using Catch::Contains;

const std::string kReservable =
    "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 4\nGROUP_RESERVABLE_physics = true\n";

// Both times count from now.
reservations::Reservation book_cores(Bench& bench, int cores, std::int64_t start, std::int64_t end,
                                     const Caller& caller = kAna) {
  const std::string json = fmt::format(
      R"({{"arrival": {0}, "deadline": {1}, "stages": [{{"count": {2}, "duration": {3}}}]}})",
      bench.now + start, bench.now + end, cores, end - start);
  return bench.pool->book(caller, {},
                          {{}, "physics", protocol::read_definition(protocol::Fields::parse(json))},
                          bench.now);
}

void pass_in_touch(Bench& bench, FakeWorker& worker, std::int64_t seconds) {
  bench.pass(seconds);
  worker.sync();
}

TEST_CASE("a cycle is handed the bookings, and one runs whenever their curves change") {
  Bench bench(kReservable);
  FakeWorker worker(bench, "n1", 4);
  worker.fill();
  book_cores(bench, 3, 5, 8);
  CHECK(bench.pool->urgency(bench.now) == Urgency::now);
  CHECK(bench.pool->begin_cycle(bench.now).commitments.value().bookings.at(0).spans.at(0).count ==
        3);

  std::string urgent;
  for (int second = 1; second <= 9; ++second) {
    pass_in_touch(bench, worker, 1);
    if (bench.pool->urgency(bench.now) != Urgency::now) continue;
    urgent += std::to_string(second);
    bench.pool->begin_cycle(bench.now);
  }
  CHECK(urgent == "58");
}

TEST_CASE("a cycle runs at the time that the last plan asked for") {
  Bench bench;
  negotiator::Plan plan = bench.plan();
  plan.look_again_at = bench.now + 7;
  bench.pool->end_cycle(plan, bench.now);
  CHECK(bench.pool->urgency(bench.now + 6) == Urgency::none);
  CHECK(bench.pool->urgency(bench.now + 7) == Urgency::now);
}

TEST_CASE("a job may name only an open booking of its owner or its group") {
  Bench bench(kReservable + "GROUP_USERS_physics = ana, bo");
  FakeWorker worker(bench, "n1", 4);
  worker.sync();
  book_cores(bench, 1, 0, 10);
  const std::int64_t own = bench.submit(kAna, 1, R"(Reservation = "r1")");
  CHECK(text_in(bench.job(own), names().accounting_group) == "physics.ana");
  bench.submit(kBo, 1, R"(Reservation = "r1"; AccountingGroup = "physics")");
  CHECK_THROWS_WITH(bench.submit(kBo, 1, R"(Reservation = "r1")"), Contains("is for ana"));
  CHECK_THROWS_WITH(bench.submit(kAna, 1, R"(Reservation = "r2")"), Contains("no reservation r2"));
  CHECK_THROWS_WITH(bench.submit(kAna, 1, R"(Reservation = strcat("r", 1))"), Contains("plain"));
  const std::string plain = std::to_string(bench.submit(kBo, 1));
  CHECK_THROWS_WITH(bench.act(kBo, Verb::edit, plain, R"(Reservation = "r1")"), Contains("is for"));
  CHECK_THROWS_WITH(book_cores(bench, 1, 0, 10, {"cy", {.user = true}}), Contains("GROUP_USERS"));
  CHECK_THROWS_WITH(bench.pool->unbook(kBo, "ana", {"r1"}, bench.now), Contains("only an admin"));
  bench.pass(10);
  CHECK_THROWS_WITH(bench.submit(kAna, 1, R"(Reservation = "r1")"), Contains("has ended"));
}

TEST_CASE("the jobs of a closed booking move on, or are killed") {
  const bool kill = GENERATE(false, true);
  Bench bench(kReservable + (kill ? "RESERVATION_AT_END_physics = kill" : ""));
  FakeWorker worker(bench, "n1", 4);
  worker.sync();
  book_cores(bench, 4, 0, 10);
  bench.submit(kAna, 5, R"(Reservation = "r1"; AccountingGroup = "physics")");
  worker.fill();
  REQUIRE(worker.runs.size() == 4);

  SECTION("at its deadline") { pass_in_touch(bench, worker, 10); }
  SECTION("when it is removed") { bench.pool->unbook(kAna, {}, {"r1"}, bench.now); }
  SECTION("when it ended while the server was down") {
    bench.now += 20;
    bench.restart();
    pass_in_touch(bench, worker, 1);
  }
  CHECK(worker.sync().stop.size() == (kill ? 4 : 0));
  CHECK(bench.pool->queue().size() == (kill ? 4 : 5));
  CHECK(defines(bench.job(1), names().reservation) == kill);
}

TEST_CASE("a job that overruns its MaxRuntime is stopped and held") {
  Bench bench;
  FakeWorker worker(bench, "n1", 4);
  bench.submit(kAna, 2, "MaxRuntime = 2 * 15");
  worker.fill();
  CHECK(bench.act(kAna, Verb::edit, "1.0", "MaxRuntime = 99").skipped.size() == 1);
  CHECK(bench.act(kRoot, Verb::edit, "1.1", "MaxRuntime = 99").changed.size() == 1);
  if (GENERATE(false, true)) bench.restart();
  bench.pass(30);
  CHECK(worker.sync().stop.empty());
  bench.pass(1);
  CHECK(worker.sync().stop.size() == 1);
  worker.end(1, protocol::Outcome::evicted);
  worker.sync();
  CHECK(bench.pool->cluster_status(1).held == 1);
  CHECK_THAT(std::string(text_in(bench.job(1), names().hold_reason)), Contains("MaxRuntime of 30"));
}

TEST_CASE("bookings outlast a crash, and a server that waits for its machines displaces none") {
  Bench bench(kReservable + "RESERVATION_REPLAN_GRACE = 20\nJOB_DEFAULT_LEASE_DURATION = 10");
  FakeWorker worker(bench, "n1", 4);
  worker.sync();
  const reservations::Reservation booked = book_cores(bench, 4, 500, 600);
  bench.pass(15);
  REQUIRE(bench.pool->keeper().plans().of("physics").state.short_since);
  bench.now += 100;
  bench.restart();
  bench.pass(1);
  CHECK((*bench.pool->keeper().plans().find("r1") == booked));

  bench.pass(20);
  bench.restart();
  CHECK_THAT(bench.pool->keeper().plans().find("r1")->note, Contains("displaced"));
}

TEST_CASE("a booking that cannot be stored is not made") {
  Bench bench(kReservable);
  FakeWorker worker(bench, "n1", 4);
  worker.sync();
  bool refused = false;
  try {
    const FullDisk full;
    book_cores(bench, 4, 0, 10);
  } catch (const Refusal& refusal) {
    refused = refusal.ground() == Ground::not_stored;
  }
  CHECK(refused);
  CHECK(book_cores(bench, 4, 0, 10).id == "r1");
}

TEST_CASE("holds and their cost outlast a crash, but the time down costs nothing") {
  Bench bench;
  FakeWorker worker(bench, "n1", 4);
  bench.submit(kAna, 1);
  worker.fill();
  bench.submit(kBo, 1, "RequestCpus = 4");
  const negotiator::Hold hold{"slot1@n1", "2.0", "ap", "bo@lab", bench.now, bench.now + 500, 3};
  negotiator::Plan plan = bench.plan();
  plan.holds = {hold};
  bench.pool->end_cycle(plan, bench.now);
  pass_in_touch(bench, worker, 60);
  bench.pool->checkpoint(bench.now);

  for (int crash = 0; crash < 2; ++crash) {
    bench.now += 1000;
    bench.restart();
    bench.cycle();  // Its worker is not back yet.
    const reservations::HoldAccount account = bench.pool->keeper().holds(bench.now);
    CHECK((account.holds() == std::vector{hold}));
    CHECK(account.idle_core_seconds == 180);
    bench.pool->checkpoint(bench.now);
  }
  bench.act(kBo, Verb::remove, "2");
  bench.cycle();
  bench.restart();
  CHECK(bench.pool->keeper().holds(bench.now).entries.empty());
  CHECK(bench.pool->keeper().holds(bench.now).idle_core_seconds == 180);
}

TEST_CASE("a ledger from before plans reads as having none, and gains their tables") {
  using accountant::sql::Connection;
  const testing::Scratch scratch;
  const std::string path = scratch.path("old.db");
  {
    Connection old(path, Connection::Mode::write);
    accountant::sql::Transaction transaction(old, Connection::Mode::write);
    accountant::migrate(transaction, accountant::ledger_migrations().first(3));
    old.execute("INSERT INTO cycles (cycle, time, charged_until) VALUES (7, 100, 100)");
    CHECK(collector::read_plans(old).size() == 0);
    CHECK(collector::read_holds(old).entries.empty());
    transaction.commit();
  }
  const reservations::Definition definition = protocol::read_definition(protocol::Fields::parse(R"(
      {"name": "it's \"é\"", "deadline": 90, "period": 100, "mode": "order", "agent": "greedy",
       "direction": "late", "requirements": "Rack == 1",
       "stages": [{"duration": 5, "cpus": 0.1, "memory": "1G", "disk": 7, "gpus": 0.25},
                  {"duration": 6, "count": 4, "gang": 2}]})"));
  const reservations::Reservation stored{
      "x", 9, "physics", "ana", 3, definition, 4, {{{10, 15}, 1, 0}, {{15, 21}, 4, 1}}, 8, "moved"};
  accountant::Ledger ledger = accountant::Ledger::open(path);
  accountant::Ledger::Transaction transaction = ledger.begin();
  Connection& tables = transaction.connection();
  CHECK(tables.integer("SELECT cycle FROM cycles") == 7);
  collector::write_plans(tables, {.put = {stored}});
  CHECK((*collector::read_plans(tables).find("x") == stored));
  collector::write_plans(tables, {.erased = {"x"}});
  CHECK(collector::read_plans(tables).size() == 0);
  CHECK(collector::read_plans(tables).last_number() == 9);
}

}  // namespace
}  // namespace parley::live
