#include <catch2/catch.hpp>

#include "collector/live/listing.h"
#include "tests/collector/bench.h"

namespace parley::live {
namespace {

using Catch::Contains;
using protocol::Outcome;

constexpr std::string_view kStatic = R"(Name = "s1"; Cpus = 1; Requirements = true)";
constexpr std::string_view kLikesBo = R"(Rank = TARGET.Owner == "bo")";

TEST_CASE("a job is matched, runs and leaves its record") {
  Bench bench;
  FakeWorker worker(bench, "n1", 4);
  bench.submit(kAna, 3, R"(RequestCpus = 2; Cmd = "/bin/x")");
  worker.fill();
  REQUIRE(worker.runs.size() == 2);
  const std::string slots = list_slots({*bench.pool->slots().find("slot1@n1")},
                                       {.attributes = "Name, Cpus, State, JobId"});
  CHECK(protocol::decode_ads(slots) ==
        std::vector{ad_of(R"(Name = "slot1@n1"; Cpus = 0; State = "Unclaimed")"),
                    ad_of(R"(Name = "slot1_1@n1"; Cpus = 2; State = "Claimed"; JobId = "1.0")"),
                    ad_of(R"(Name = "slot1_2@n1"; Cpus = 2; State = "Claimed"; JobId = "1.1")")});

  bench.pass(10);
  worker.end(1, Outcome::exited, 3);
  worker.end(2, Outcome::signalled, 9);
  worker.speak();  // The reply is lost, so the results come twice.
  worker.fill();
  worker.end(3, Outcome::failed, 2);
  worker.sync();

  const auto finished = bench.finished();
  REQUIRE(finished.size() == 2);
  CHECK(finished[0] == accountant::FinishedJob{1,
                                               bench.now,
                                               "1.0",
                                               "ap",
                                               "ana",
                                               "ana@lab",
                                               "<none>",
                                               "completed",
                                               3,
                                               {},
                                               "slot1_1@n1",
                                               "/bin/x",
                                               bench.now - 10,
                                               1,
                                               10,
                                               6,
                                               100});
  CHECK(finished[1].exit_signal == 9);
  CHECK(protocol::decode_history(encode(protocol::History{.jobs = finished})).jobs == finished);
  CHECK(text_in(bench.job(1, 2), names().hold_reason) == "the reason");
  CHECK(bench.pool->cluster_status(1) ==
        protocol::ClusterStatus{.cluster = 1, .owner = "ana", .jobs = 3, .held = 1, .failed = 2});
  CHECK(bench.standing("ana@lab").accumulated_seconds == 40);
}

TEST_CASE("claims count straight after a restart, and are charged only while held") {
  const std::string configuration = "LIC_LIMIT = 1\nPRIORITY_HALFLIFE = 100";
  const auto run = [&](bool with_outage) {
    Bench bench(configuration);
    FakeWorker first(bench, "n1", 8);
    FakeWorker second(bench, "n2", 8);
    bench.submit(kAna, 2, R"(RequestCpus = 8; ConcurrencyLimits = "lic")");
    first.fill();
    bench.pass(100);
    first.end(1);
    if (!with_outage) first.sync();
    bench.now += 50;
    if (with_outage) {
      bench.restart();
      second.fill();
      CHECK(second.runs.empty());
      first.sync();
    }
    CHECK(bench.pool->cluster_status(1).succeeded == 1);
    return bench.standing("ana@lab");
  };
  const auto interrupted = run(true);
  CHECK(interrupted.accumulated_seconds == 800);
  CHECK(interrupted.real_priority == Approx(run(false).real_priority));
}

TEST_CASE("a lost worker's job waits out its lease, and then runs elsewhere") {
  Bench bench("JOB_DEFAULT_LEASE_DURATION = 30");
  FakeWorker lost(bench, "n1", 2);
  bench.submit(kAna, 1);
  lost.fill();
  bench.pool->reconfigure(Bench::settings_of("JOB_DEFAULT_LEASE_DURATION = 5"), bench.now);
  bench.pass(30);
  bench.submit(kAna, 1);
  CHECK(bench.cycle() == 0);
  CHECK(bench.pool->cluster_status(1).running == 1);

  SECTION("unless it was the server that stood still") {
    bench.pool->excuse(1000);
    bench.pass(1000);
    CHECK(bench.pool->cluster_status(1).running == 1);
  }
  SECTION("and is not charged for longer") {
    bench.pass(1000);
    CHECK(bench.pool->slots().all().empty());
    CHECK(bench.pool->cluster_status(1).unmatched == 1);
    CHECK(bench.standing("ana@lab").accumulated_seconds == 30);
    CHECK(lost.sync().stop.at(0).cause == protocol::StopCause::unknown);
  }
}

TEST_CASE("a worker speaks only for itself, and only in its latest words") {
  Bench bench;
  FakeWorker worker(bench, "n1", 1);
  bench.submit(kAna, 1);
  worker.sync();
  const protocol::SyncRequest early = worker.request;
  worker.fill();

  FakeWorker other(bench, "n1", 1);
  other.caller.user = "stranger";
  CHECK_THROWS_WITH(other.sync(), Contains("is node's"));
  other.request.name = "n2";
  other.request.results.push_back({.claim = 1});
  other.sync();
  CHECK_THROWS_AS(bench.advertise(R"(Name = "slot1@n1")"), Refusal);
  CHECK_THROWS_AS(bench.advertise(R"(Name = "slot1_1@n1")"), Refusal);
  bench.pool->hear(kNode, early, bench.now);
  CHECK(bench.pool->cluster_status(1).running == 1);

  worker.crash();
  worker.sync();
  CHECK(bench.pool->cluster_status(1).unmatched == 1);
  CHECK_THROWS_WITH(bench.pool->hear(kNode, early, bench.now), Contains("newer worker"));
}

TEST_CASE("a job that is held and released keeps its slot until its processes are gone") {
  Bench bench;
  FakeWorker worker(bench, "n1", 2);
  bench.submit(kAna, 1);
  worker.fill();
  CHECK(bench.act(kAna, Verb::hold, "1").changed.at(0).running);
  bench.act(kAna, Verb::release, "1");
  CHECK(bench.cycle() == 0);
  CHECK(worker.sync().stop.at(0).cause == protocol::StopCause::held);
  worker.end(1, Outcome::evicted);
  worker.fill();
  CHECK(integer_in(bench.job(1), names().num_job_starts) == 2);

  bench.act(kAna, Verb::remove, "1");
  CHECK_FALSE(bench.pool->cluster_status(1).settled());
  worker.end(2, Outcome::evicted);
  worker.sync();
  CHECK(bench.finished().at(0).status == "removed");
}

TEST_CASE("neither a victim's room nor its licence is used until it is gone") {
  Bench bench("LIC_LIMIT = 1");
  FakeWorker worker(bench, "n1", 1, kLikesBo);
  FakeWorker spare(bench, "n2", 1, "Spare = true");
  bench.submit(kAna, 1, R"(ConcurrencyLimits = "lic")");
  worker.fill();
  bench.submit(kBo, 1, "Requirements = TARGET.Spare =!= true");
  bench.submit(kBo, 1, R"(Requirements = TARGET.Spare; ConcurrencyLimits = "LIC:1")");
  spare.fill();
  spare.fill();
  bench.restart();

  const protocol::SyncReply reply = worker.sync();
  CHECK_THAT(reply.stop.at(0).reason, Contains("job 2.0 of bo@lab"));
  CHECK(reply.run.empty());
  CHECK(spare.sync().run.empty());
  CHECK(bench.standing("bo@lab").usage == 2);

  bench.pool->take_news();
  worker.end(1, Outcome::evicted);
  CHECK(worker.sync().run.size() == 1);
  CHECK(bench.pool->take_news().workers.contains("slot1@n2"));
  CHECK(spare.sync().run.size() == 1);
  CHECK(bench.pool->cluster_status(1).unmatched == 1);
}

TEST_CASE("a victim that is chosen early keeps its retirement time") {
  Bench bench("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = true");
  FakeWorker worker(bench, "n1", 1, fmt::format("{}; MaxJobRetirementTime = 50", kLikesBo));
  bench.submit(kAna, 1);
  worker.fill();
  bench.submit(kBo, 1);
  REQUIRE(bench.cycle() == 1);
  bench.pass(49);
  CHECK(worker.sync().stop.empty());
  bench.pass(1);
  CHECK(worker.sync().stop.size() == 1);
}

TEST_CASE("a dynamic slot whose parent is out of the pool changes hands whole") {
  Bench bench("NEGOTIATOR_SLOT_CONSTRAINT = Cpus > 0");
  FakeWorker worker(bench, "n1", 2, kLikesBo);
  bench.submit(kAna, 1, "RequestCpus = 2");
  worker.fill();
  bench.submit(kBo, 1);
  worker.fill();
  worker.end(1, Outcome::evicted);
  CHECK(number_in(worker.sync().run.at(0).piece, classad::Name("Cpus")) == 2);
}

TEST_CASE("a match is checked against what happened during its cycle") {
  Bench bench;
  bench.advertise(kStatic);
  bench.submit(kAna, 1);
  const negotiator::Plan plan = bench.plan();
  REQUIRE(plan.cycle.matches.size() == 1);
  std::size_t kept = 0;

  SECTION("removal") { bench.act(kAna, Verb::remove, "1"); }
  SECTION("an edit") { bench.act(kAna, Verb::edit, "1", "RequestCpus = 2"); }
  SECTION("a ceiling") { bench.pool->set_terms("ana@lab", {.ceiling = 0.0}, bench.now); }
  SECTION("a reload") { bench.pool->reconfigure(Bench::settings_of(""), bench.now); }
  SECTION("expiry") { bench.pass(900); }
  SECTION("a refusal") { bench.advertise(R"(Name = "s1"; Requirements = false)", true); }
  SECTION("another's claim") { bench.advertise(R"(Name = "s1"; State = "Claimed")", true); }
  SECTION("an update that does not matter") {
    bench.advertise(R"(Name = "s1"; LoadAvg = 0.5)", true);
    kept = 1;
  }
  CHECK(bench.pool->end_cycle(plan, bench.now) == kept);
  CHECK(bench.standing("ana@lab").usage == static_cast<double>(kept));
  CHECK(bench.ask("SELECT count(*) FROM matches") == static_cast<std::int64_t>(kept));
}

TEST_CASE("a match on an advertised slot counts until it lapses, and the ad until it expires") {
  Bench bench("MATCH_TIMEOUT = 20\nCLASSAD_LIFETIME = 100");
  CHECK_THROWS_WITH(bench.advertise(kStatic, true), Contains("whole ad"));
  bench.advertise(kStatic);
  bench.submit(kAna, 2);
  CHECK(bench.cycle() == 1);
  bench.pass(19);
  bench.advertise(kStatic);
  CHECK(bench.cycle() == 0);
  bench.pass(99);
  CHECK(bench.standing("ana@lab").accumulated_seconds == 20);
  CHECK(bench.pool->cluster_status(1).unmatched == 2);
  CHECK(bench.pool->slots().all().size() == 1);
  bench.pass(1);
  CHECK(bench.cycle() == 0);
}

TEST_CASE("cycles without a match keep the figures current, and the ledger the same size") {
  Bench bench;
  bench.advertise(R"(Name = "s1"; Cpus = 4; State = "Claimed"; RemoteUser = "bo@lab")");
  bench.submit(kAna, 3);
  for (int cycle = 0; cycle < 10; ++cycle) {
    CHECK(bench.cycle() == 0);
    bench.pool->checkpoint(bench.now);
    bench.pass(60);
  }
  CHECK(bench.standing("bo@lab").accumulated_seconds == 4 * 600);
  CHECK(bench.pool->accounts(bench.now).groups.at(0).demand == 3);
  CHECK(bench.ask("SELECT count(*) FROM cycles") == 1);
  CHECK(bench.ask("SELECT max(accumulated_seconds) FROM submitters") == 4 * 540);

  const FullDisk any_write_would_throw;
  CHECK(bench.cycle() == 0);
}

TEST_CASE("a submission's cycle comes at once, and leaves a flood of newer ads for later") {
  Bench bench;
  std::vector<classad::Ad> ads(1500, ad_of(kStatic));
  const auto advertise_all = [&](std::int64_t load) {
    for (std::size_t i = 0; i < ads.size(); ++i) {
      ads[i].set(names().name, text(std::to_string(i)));
      ads[i].set(classad::Name("Load"), integer(load));
    }
    bench.pool->advertise(kNode, ads, false, bench.now);
  };
  advertise_all(0);
  bench.cycle();
  advertise_all(0);
  CHECK(bench.pool->urgency(bench.now) == Urgency::none);
  CHECK(bench.pool->urgency(bench.now + 60) == Urgency::soon);
  advertise_all(1);
  CHECK(bench.pool->urgency(bench.now) == Urgency::soon);

  bench.submit(kAna, 1, "Requirements = TARGET.Load == 1");
  CHECK(bench.pool->urgency(bench.now) == Urgency::now);
  CHECK(bench.cycle() == 0);
  CHECK(bench.pool->urgency(bench.now) == Urgency::soon);
  CHECK(bench.cycle() == 1);
}

TEST_CASE("a limit whose knob is faulty stops only the jobs that name it") {
  Bench bench("LIC_LIMIT = many");
  bench.advertise(kStatic);
  bench.submit(kAna, 1, R"(ConcurrencyLimits = "lic")");
  bench.submit(kAna, 1);
  CHECK(bench.cycle() == 1);
  CHECK(bench.pool->cluster_status(1).unmatched == 1);
}

}  // namespace
}  // namespace parley::live
