// What keeps a real pool going for months: backups, damage and the clock.
#include <fstream>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

using Catch::Contains;
namespace fs = std::filesystem;

const std::string kBookable =
    "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 4\nGROUP_RESERVABLE_physics = true\n"
    "NEGOTIATOR_INTERVAL = 1\n";
const std::string kSleeper = "executable = /bin/sleep\narguments = 600\n";

double charged_seconds(const boost::json::value& usage) {
  return usage.at("groups").at(0).at("accumulated_seconds").to_number<double>();
}

TEST_CASE("a backup of a running pool restores its jobs, usage, bookings and tokens") {
  LivePool pool({.config = kBookable});
  pool.start_worker({"--cpus", "4"});
  pool.run({"wait", pool.submit("executable = /bin/true\nqueue")});
  pool.submit(kSleeper + "queue");
  pool.submit(kSleeper + "hold = true\nqueue 2");
  pool.token("ana");
  pool.json({"reserve", "add", "--group=physics", "--cpus=1", "--for=1h", "--id=kept",
             fmt::format("--from={}", std::time(nullptr) + 9000)});
  const std::string ledger = pool.dir() + "/parley.db";
  double charged = 0;
  REQUIRE(eventually([&] {
    return (charged = charged_seconds(pool.json({"usage", "--db", ledger}))) > 0;
  }));

  CHECK(pool.json({"backup", "copy.db"}).at("ledger") == ledger.c_str());
  CHECK(pool.run({"backup", "copy.db"}).status == 1);
  pool.submit(kSleeper + "queue 5");
  pool.server().stop(SIGKILL);

  const std::vector<std::string> restore{"backup", "--db", "copy.db", ledger};
  fs::remove(ledger);
  CHECK_THAT(pool.run(restore).err, Contains("parley.db-wal: this is in the copy's way"));
  for (const char* suffix : {"-wal", "-shm"}) fs::remove(ledger + suffix);
  REQUIRE(pool.run(restore).status == 0);
  pool.start_server();
  CHECK(pool.run({"queue", "--af", "ClusterId"}).out == "2\n3\n3\n");
  CHECK(pool.json({"history", "--finished"}).at("jobs").as_array().size() == 1);
  CHECK(charged_seconds(pool.json({"usage"})) >= charged);
  CHECK(pool.json({"reserve", "list"}).at("reservations").at(0).at("id") == "kept");
  CHECK(pool.json({"token", "list"}).at(0).at("user") == "ana");
}

TEST_CASE("a server's ledger that was emptied is damage, and one that has gone is remarked") {
  LivePool pool;
  pool.server().stop();
  const std::string ledger = pool.dir() + "/parley.db";
  fs::resize_file(ledger, 0);
  const std::string none = pool.files().write("none.ads", "");
  CHECK_THAT(pool.run({"usage", "--db", ledger}).err, Contains("damaged"));
  CHECK_THAT(pool.run({"negotiate", "--machines", none, "--jobs", none, "--db", ledger}).err,
             Contains("damaged"));
  CHECK(fs::file_size(ledger) == 0);

  fs::remove(ledger);
  pool.start_server();
  CHECK_THAT(pool.server().stop().err, Contains("has gone since a server last ran"));
}

TEST_CASE("damage is reported by a running server, and by every command that opens a ledger") {
  LivePool pool({.config = kBookable});
  pool.server().stop();
  pool.start_server();
  const std::string ledger = pool.dir() + "/parley.db";
  const std::string garbage(fs::file_size(ledger) - 4096, 'x');
  std::fstream(ledger, std::ios::in | std::ios::out).seekp(4096) << garbage;
  CHECK_THAT(pool.run({"history"}).err, Contains("the ledger is damaged"));
  CHECK_THAT(pool.run({"token", "create", "ana"}).err, Contains("the ledger is damaged"));
  CHECK_THAT(pool.server().stop().err, Contains("the ledger is damaged"));
  const std::string before = contents_of(ledger);
  CHECK(before.ends_with(garbage));

  const std::string machines = "--machines=" PARLEY_SOURCE_DIR "/tools/example/machines.ads";
  const std::string jobs = "--jobs=" PARLEY_SOURCE_DIR "/tools/example/jobs.ads";
  const std::string db = "--db=" + ledger;
  for (const auto& command :
       std::vector<std::vector<std::string>>{{"serve"},
                                             {"usage"},
                                             {"usage", "--user=ana@lab", "--set-factor=2"},
                                             {"quotas"},
                                             {"history"},
                                             {"backup", "copy.db"},
                                             {"reserve", "list"},
                                             {"reserve", "remove", "r1", db},
                                             {"negotiate", machines, jobs, db},
                                             {"why", "1.0", machines, jobs, db},
                                             {"simulate", machines, "--workload", ledger}}) {
    CAPTURE(command);
    const Outcome outcome = pool.run(command);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains("the ledger is damaged"));
  }
  CHECK((contents_of(ledger) == before));
}

TEST_CASE("a server stops on SIGTERM, though whoever started it had blocked that") {
  const Scratch folder;
  Process server({"--block-signal=TERM", PARLEY_PROGRAM, "serve", "--dir", folder.folder()},
                 {.program = "env"});
  REQUIRE(eventually([&] { return server.log().find("serving on") != std::string::npos; }));
  kill(server.pid(), SIGTERM);
  CHECK(eventually([&] { return !server.running(); }));
}

TEST_CASE("a real server and worker ride out a clock that jumps by years") {
  LivePool pool({.config = kBookable + "JOB_DEFAULT_LEASE_DURATION = 600"});
  pool.server().stop();
  RunOptions shifted = pool.local();
  shifted.environment["LD_PRELOAD"] = SHIFTED_CLOCK;
  shifted.environment["PARLEY_CLOCK_FILE"] = pool.files().write("clock", "0");
  const Process server({"serve", "--local", "--config", pool.config_file()}, shifted);
  REQUIRE(eventually([&] { return pool.run({"queue"}).status == 0; }));
  const std::string id = pool.submit(kSleeper + "max_runtime = 1h\nqueue");
  const auto state = [&] { return pool.run({"queue", "--af", "JobStatus", "NumJobStarts"}).out; };
  REQUIRE(eventually([&] { return state() == "2 1\n"; }));

  constexpr std::int64_t kYears = 300'000'000;
  for (const std::int64_t error : {kYears, -kYears, std::int64_t{0}}) {
    fs::rename(pool.files().write("next", std::to_string(error)), pool.files().path("clock"));
    REQUIRE(eventually([&] {
      return std::abs(pool.json({"usage"}).at("time").as_int64() - std::time(nullptr) - error) < 60;
    }));
    const double charged = charged_seconds(pool.json({"usage"}));
    CHECK(eventually([&] { return charged_seconds(pool.json({"usage"})) > charged; }));
    CHECK(state() == "2 1\n");
  }
  const double charged = charged_seconds(pool.json({"usage"}));
  pool.run({"remove", id});
  pool.run({"wait", id});
  CHECK(charged_seconds(pool.json({"usage"})) >= charged - 1);
  CHECK(charged_seconds(pool.json({"usage"})) < 600);
  CHECK_THAT(server.log(), Contains("the clock jumped back by 600000000 seconds"));
}

}  // namespace
}  // namespace parley::testing
