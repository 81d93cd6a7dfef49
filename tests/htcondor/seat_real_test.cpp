#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "classad/support/text.h"
#include "tests/htcondor/real_pool.h"
#include "tests/htcondor/seat_server.h"

// `parley serve --pool` among HTCondor's own daemons and tools.
namespace parley::testing {
namespace {

using Catch::Contains;
using Lines = std::vector<std::string>;

const std::string kRunner = "physics.ana@example.org";
const std::string kAsRunner = "accounting_group = physics\naccounting_group_user = ana\n";
const std::string kPhysics = "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 8\n";

SeatServer seat_in(const RealPool& pool) {
  return {pool.address(), pool.token_file(), pool.config_file()};
}

bool comes_to_run(const RealPool& pool, std::size_t jobs) {
  return eventually([&] { return pool.jobs("JobStatus == 2") == jobs; });
}

Lines negotiators_of(const RealPool& pool) {
  return pool.lines({"condor_status", "-negotiator", "-af", "Name"});
}

// As the negotiator itself answers condor_userprio.
Lines userprio(const RealPool& pool, const std::string& submitter, const std::string& attribute) {
  return pool.lines({"condor_userprio", "-negotiator", "-allusers", "-constraint",
                     fmt::format("Name == \"{}\"", submitter), "-af", attribute});
}

TEST_CASE("an admin watches in shadow, switches to Parley, and goes back") {
  const RealPool pool(kPhysics + RealPool::kWithNegotiator);
  pool.submit("one", 3, 600, kAsRunner);
  REQUIRE(comes_to_run(pool, 3));
  pool.lines({"condor_userprio", "-setfactor", "idle@example.org", "42"});
  pool.lines({"condor_userprio", "-setprio", kRunner, "50"});
  const Lines old_negotiator = negotiators_of(pool);

  SeatServer seat = seat_in(pool);
  CHECK_THAT(seat.launch().wait().err,
             Contains("another negotiator") && Contains(old_negotiator.at(0)));
  seat.start({"--dry-run"});
  CHECK(seat.figure_of("idle@example.org", "factor") == 42);
  CHECK(eventually([&] { return seat.json({"shadow"}).at("groups").at(1).at("held") == 3; }));
  CHECK(seat.json({"shadow"}).at("groups").at(1).at("their_quota") == 8);
  CHECK(negotiators_of(pool) == old_negotiator);

  // With the old negotiator off, nothing starts in shadow mode; and only its file has this factor.
  pool.lines({"condor_userprio", "-setfactor", "late@example.org", "43"});
  pool.lines({"condor_off", "-daemon", "negotiator"});
  REQUIRE(eventually([&] { return negotiators_of(pool).empty(); }));
  const std::string cluster = pool.submit("two", 2, 600, kAsRunner);
  CHECK(eventually([&] { return seat.json({"shadow"}).at("matches") == 2; }));
  CHECK(seat.json({"why", RealPool::schedd_name("two") + "#" + cluster + ".1"}).at("reason") ==
        "matched");
  CHECK(seat.logs("a cycle would match 2", 2));
  CHECK(pool.jobs("JobStatus == 1") == 2);
  CHECK(seat.json({"history"}).at("matches").as_array().empty());

  seat.start();
  CHECK(comes_to_run(pool, 5));
  CHECK(seat.figure_of("late@example.org", "factor") == 43);
  CHECK(seat.figure_of(kRunner, "real_priority") == Approx(50).margin(1));
  CHECK(eventually([&] {
    return pool.lines({"condor_userprio", "-constraint", "!IsAccountingGroup", "-af", "Name",
                       "WeightedResourcesUsed"}) == Lines{kRunner + " 5.0"};
  }));

  seat.run({"usage", "--user", "idle@example.org", "--set-factor", "44"});
  CHECK(seat.process().stop().status == 0);
  CHECK(eventually([&] { return negotiators_of(pool).empty(); }));
  pool.lines({"condor_on", "-daemon", "negotiator"});
  REQUIRE(eventually([&] { return negotiators_of(pool) == old_negotiator; }));
  const std::string script = seat.run({"usage", "--userprio"}).out;
  CHECK(pool.run_script(script).status == 0);
  CHECK(userprio(pool, "idle@example.org", "PriorityFactor") == Lines{"44.0"});
  CHECK(std::stod(userprio(pool, kRunner, "WeightedAccumulatedUsage").at(0)) >=
        seat.figure_of(kRunner, "accumulated_seconds") - 1);
}

TEST_CASE("HTCondor's tools command a seat, as far as each caller may") {
  const RealPool pool(kPhysics + "NEGOTIATOR_INTERVAL = 3600\n");
  pool.make_token("admin");
  pool.make_token("guest");
  SeatServer seat = seat_in(pool);
  seat.start({"--command-port", GENERATE("0", "shared")});
  REQUIRE(eventually([&] { return negotiators_of(pool).size() == 1; }));

  const std::size_t cycles = seat.count("a cycle matched");
  pool.lines({"condor_reschedule"});
  CHECK(seat.logs("asks for a cycle"));
  CHECK(seat.logs("a cycle matched", cycles + 1));
  pool.submit("one", 2, 600, kAsRunner);
  CHECK(comes_to_run(pool, 2));

  const Lines set_factor{"condor_userprio", "-setfactor", kRunner, "5"};
  CHECK(pool.run(set_factor, "guest").status == 1);
  pool.run({"condor_userprio", "-setceil", kRunner, "1"}, "guest");
  CHECK(userprio(pool, kRunner, "PriorityFactor") == Lines{"1000.0"});
  CHECK(userprio(pool, kRunner, "Ceiling") == Lines{"-1"});
  CHECK(pool.run(set_factor, "admin").status == 0);
  CHECK(seat.figure_of(kRunner, "factor") == 5);
  pool.lines({"condor_userprio", "-setceil", kRunner, "3"});
  CHECK(eventually([&] { return userprio(pool, kRunner, "Ceiling") == Lines{"3"}; }));

  for (const char* source : {"-collector", "-negotiator", "-grouprollup"}) {
    CAPTURE(source);
    CHECK(eventually([&] {
      const std::string table = pool.run({"condor_userprio", source, "-all"}, "guest").out;
      return table.find("physics ") != std::string::npos &&
             table.find(" 5.00 ") != std::string::npos;
    }));
  }
  CHECK_THAT(pool.run({"condor_userprio", "-getreslist", kRunner}).out, Contains("Used: 2"));
  pool.lines({"condor_reconfig", "-daemon", "negotiator"});
  CHECK(seat.logs("reloaded the configuration"));
}

// A daemon that is stopped holds the cycle up, so that the kill falls inside it.
TEST_CASE("a kill in mid-cycle loses no usage, and negotiation resumes") {
  const RealPool pool(kPhysics);
  SeatServer seat = seat_in(pool);
  seat.start();
  pool.submit("one", 2, 600, kAsRunner);
  pool.submit("two", 1, 600, kAsRunner + "requirements = false");
  REQUIRE(comes_to_run(pool, 2));
  const auto reading = [&] {
    const boost::json::value usage = seat.json({"usage", "--user", kRunner});
    return std::pair(usage.at("time").to_number<double>(),
                     usage.at("submitters").at(0).at("accumulated_seconds").to_number<double>());
  };

  std::size_t running = 2;
  for (const std::string victim : {"PARLEY", "COLLECTOR", "SCHEDD2"}) {
    CAPTURE(victim);
    REQUIRE(eventually([&] { return pool.slots("Activity == \"Busy\"") == running; }));
    const auto [since, before] = reading();
    const std::string held_up = victim == "PARLEY" ? "SCHEDD2" : victim;
    pool.signal(held_up, SIGSTOP);
    REQUIRE(eventually([&, start = since] { return reading().first >= start + 3; }));
    if (victim == "PARLEY") {
      seat.process().stop(SIGKILL);
      pool.signal(held_up, SIGCONT);
      seat.start();
    } else {
      pool.signal(victim, SIGKILL);
    }

    REQUIRE(eventually([&] { return pool.jobs() == running + 1; }));
    pool.submit("two", 1, 600, kAsRunner);
    CHECK(comes_to_run(pool, running + 1));
    const auto [until, after] = reading();
    CHECK(after - before >= static_cast<double>(running) * (until - since));
    ++running;
  }
}

TEST_CASE("no claim id, token or key reaches a log, the ledger, JSON or a page") {
  const RealPool pool;
  const auto claim_ids = [&] {
    Lines secrets;
    for (const auto& file : std::filesystem::directory_iterator(pool.files().path("log"))) {
      if (!file.path().filename().string().starts_with(".startd_claim_id")) continue;
      const std::string id(trim(contents_of(file.path())));
      secrets.push_back(id.substr(id.find_last_of("#]") + 1));
    }
    return secrets;
  };
  Lines secrets = claim_ids();
  REQUIRE(secrets.size() >= 5);
  SeatServer seat = seat_in(pool);
  seat.start();
  const std::string job = RealPool::schedd_name("one") + "#" + pool.submit("one", 9, 600);
  REQUIRE(comes_to_run(pool, 8));
  std::ranges::copy(claim_ids(), std::back_inserter(secrets));
  const std::string token(trim(contents_of(pool.token_file())));
  secrets.insert(secrets.end(), {token.substr(token.rfind('.') + 1), contents_of(pool.key_file())});

  std::string shown;
  for (const Lines& command : std::vector<Lines>{{"why", job + ".0"},
                                                 {"why", job + ".8"},
                                                 {"why", "127-0-0-1.localhost"},
                                                 {"usage"},
                                                 {"quotas"},
                                                 {"history"}}) {
    shown += boost::json::serialize(seat.json(command));
  }
  for (const char* path :
       {"/", "/metrics", "/v1/plans", "/v1/dashboard/summary", "/v1/dashboard/groups",
        "/v1/dashboard/users", "/v1/dashboard/machines", "/v1/dashboard/jobs"}) {
    const http::Response response = seat.get(path);
    CHECK(response.ok());
    shown += response.body;
  }
  for (const char* kind : {"-negotiator", "-accounting"}) {
    shown += pool.run({"condor_status", kind, "-long"}).out;
  }
  pool.signal("SCHEDD", SIGKILL);
  CHECK(seat.logs("this schedd has failed"));
  shown += seat.log() + contents_of(seat.dir() + "/parley.db") +
           contents_of(seat.dir() + "/parley.db-wal");
  for (const std::string& secret : secrets) {
    REQUIRE(secret.size() >= 32);
    CHECK(shown.find(secret) == std::string::npos);
  }
}

}  // namespace
}  // namespace parley::testing
