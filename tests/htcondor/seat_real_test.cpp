#include "classad/support/text.h"
#include "tests/htcondor/seated_pool.h"

// `parley serve --pool` at work among HTCondor's own daemons and tools.
namespace parley::testing {
namespace {

using Catch::Contains;

const std::string kRunner = "physics.ana@example.org";
const std::string kAsRunner = as_member("physics", "ana");
const std::string kPhysics = "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 8\n";

TEST_CASE("seat: jobs of two schedds run to completion on static and partitionable slots") {
  SeatedPool pool;
  pool.seat().start();
  for (const char* schedd : {"one", "two"}) {
    pool.submit(schedd, 5, 1, "log = static.log\nrequirements = SlotID < 5");
    pool.submit(schedd, 3, 1, "log = carved.log\nrequirements = SlotID == 5\nrequest_cpus = 2");
  }
  CHECK(in_time([&] { return pool.jobs() == 0; }));
  const auto successes = [&](const std::string& log) {
    const std::string events = contents_of(pool.files().path("work/" + log));
    return std::ranges::count_if(split_list(events, "\n"), [](std::string_view line) {
      return line.ends_with("(return value 0)");
    });
  };
  CHECK(successes("static.log") == 10);
  CHECK(successes("carved.log") == 6);
  const std::string user =
      pool.lines({"condor_userprio", "-constraint", "!IsAccountingGroup", "-af", "Name"}).at(0);
  CHECK(in_time([&] { return pool.seat().figure_of(user, "usage") == 0; }));
  CHECK(pool.seat().figure_of(user, "accumulated_seconds") > 0);
  CHECK_THAT(pool.seat().log(), !Contains("warning"));
}

TEST_CASE("seat: groups get their quotas, a lent one comes back, and every report says so") {
  SeatedPool pool(
      "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 2\nGROUP_QUOTA_b = 6\nGROUP_RECLAIM = true\n");
  SeatServer& seat = pool.seat();
  const auto come_to_hold = [&](int a, int b) {
    return in_time([&] {
      const boost::json::value groups = seat.json({"quotas"}).at("groups");
      return std::cmp_equal(pool.jobs("JobStatus == 2 && AcctGroup == \"a\""), a) &&
             std::cmp_equal(pool.jobs("JobStatus == 2 && AcctGroup == \"b\""), b) &&
             groups.at(1).at("usage") == a && groups.at(2).at("usage") == b;
    });
  };
  seat.start();
  const std::string lent = pool.submit("one", 12, 600, as_member("a", "u"));
  REQUIRE(come_to_hold(2, 0));
  const std::string one = RealPool::schedd_name("one");
  const auto comes_to_be_told = [&](const std::string& job, const std::string& reason) {
    return in_time([&] {
      return seat.run({"why", one + "#" + job, "--json"}).out.find(reason) != std::string::npos &&
             pool.run({"condor_q", "-better-analyze", "-name", one, job}).out.find(reason) !=
                 std::string::npos;
    });
  };
  CHECK(comes_to_be_told(lent + ".11", "group-quota"));
  CHECK(pool.jobs("JobStatus == 2") == 2);

  pool.configure("GROUP_ACCEPT_SURPLUS = true");
  kill(seat.process().pid(), SIGHUP);
  REQUIRE(come_to_hold(8, 0));
  const std::string gang = pool.submit("one", 2, 600, as_member("b", "u") + "+GangSize = 2");
  pool.submit("two", 9, 600, as_member("b", "u"));
  REQUIRE(come_to_hold(2, 6));
  CHECK(seat.json({"history"}).at("evictions").as_array().size() == 6);

  CHECK(comes_to_be_told(lent + ".11", "busy"));
  CHECK(comes_to_be_told(gang + ".1", "GangSize cannot be honoured"));
  CHECK(seat.json({"why", "b"}).at("reason") == "at-quota");
  CHECK(in_time([&] {
    return seat.json({"why", "127-0-0-1.localhost"}).at("reason") == "not-idle";
  }));

  CHECK(seat.figure_of("b.u@example.org", "usage") == 6);
  CHECK(in_time(
      [&] { return pool.published("WeightedResourcesUsed", "Name == \"b\"") == Lines{"6.0"}; }));
  CHECK(pool.lines({"condor_status", "-negotiator", "-af", "LastNegotiationCycleNumSchedulers0"}) ==
        Lines{"2"});
  CHECK(in_time([&] {
    const auto summary = boost::json::parse(seat.get("/v1/dashboard/summary").body);
    return summary.at_pointer("/jobs/running") == 8 && summary.at_pointer("/jobs/waiting") == 15;
  }));
  CHECK_THAT(seat.get("/metrics").body,
             Contains("parley_group_usage{group=\"b\",parent=\"<none>\"} 6\n") &&
                 Contains("parley_resource_used{resource=\"cpus\"} 8\n"));
}

TEST_CASE("seat: HTCondor's tools command it, as far as each caller may") {
  SeatedPool pool(kPhysics + "NEGOTIATOR_INTERVAL = 3600\n");
  pool.make_token("admin");
  pool.make_token("guest");
  SeatServer& seat = pool.seat();
  seat.start({"--command-port", GENERATE("0", "shared")});

  const std::size_t cycles = seat.count("a cycle matched");
  pool.lines({"condor_reschedule"});
  CHECK(seat.logs("asks for a cycle"));
  CHECK(seat.logs("a cycle matched", cycles + 1));
  pool.submit("one", 2, 600, kAsRunner);
  CHECK(pool.comes_to_run(2));

  const Lines set_factor{"condor_userprio", "-setfactor", kRunner, "5"};
  CHECK(pool.run(set_factor, "guest").status == 1);
  pool.run({"condor_userprio", "-setceil", kRunner, "1"}, "guest");
  pool.run({"condor_userprio", "-delete", kRunner}, "guest");
  CHECK(seat.logs("guest@example.org", 3));
  CHECK(pool.userprio(kRunner, "PriorityFactor") == 1000);
  CHECK(pool.userprio(kRunner, "Ceiling") == -1);
  CHECK(pool.run(set_factor, "admin").status == 0);
  CHECK(seat.figure_of(kRunner, "factor") == 5);
  CHECK(seat.logs("admin@example.org at 127.0.0.1 set the priority factor of " + kRunner));

  for (const char* source : {"-collector", "-negotiator", "-grouprollup"}) {
    CAPTURE(source);
    CHECK(in_time([&] {
      const std::string table = pool.run({"condor_userprio", source, "-all"}, "guest").out;
      return table.find("physics ") != std::string::npos &&
             table.find(" 5.00 ") != std::string::npos;
    }));
  }
  CHECK_THAT(pool.run({"condor_userprio", "-getreslist", kRunner}).out, Contains("Used: 2"));

  const std::string idler = "idle@example.org";
  const auto comes_to = [&](const char* attribute, double value) {
    return in_time([&] { return pool.userprio(idler, attribute) == Approx(value).epsilon(0.01); });
  };
  for (const auto& [option, attribute, shown] : {std::tuple{"-setfloor", "Floor", 3},
                                                 {"-setceil", "Ceiling", 3},
                                                 {"-setprio", "Priority", 3000},
                                                 {"-setaccum", "WeightedAccumulatedUsage", 3},
                                                 {"-setbegin", "BeginUsageTime", 3},
                                                 {"-setlast", "LastUsageTime", 3}}) {
    pool.lines({"condor_userprio", option, idler, "3"});
    CHECK(comes_to(attribute, shown));
  }
  pool.lines({"condor_userprio", "-resetusage", idler});
  CHECK(comes_to("WeightedAccumulatedUsage", 0));
  pool.lines({"condor_userprio", "-setaccum", idler, "9"});
  CHECK(comes_to("WeightedAccumulatedUsage", 9));
  pool.lines({"condor_userprio", "-resetall"});
  CHECK(comes_to("WeightedAccumulatedUsage", 0));
  pool.lines({"condor_userprio", "-delete", idler});
  CHECK(comes_to("Floor", -1));

  pool.configure("ALLOW_ADMINISTRATOR = $(POOL_USER)@example.org, guest@example.org");
  pool.lines({"condor_reconfig", "-daemon", "negotiator"});
  CHECK(seat.logs("reloaded the configuration"));
  CHECK(pool.run(set_factor, "guest").status == 0);
  CHECK(pool.run(set_factor, "admin").status == 1);
}

// A daemon that is stopped holds the cycle up, so that the kill falls inside it.
TEST_CASE("seat: with no configuration, a submission still brings a cycle forward") {
  const RealPool pool;
  SeatServer seat(pool.address(), pool.token_file(), "ONLY_ENV");
  seat.start();
  pool.submit("one", 1, 600);
  CHECK(eventually([&] { return pool.jobs("JobStatus == 2") == 1; }));
  CHECK(seat.logs("asks for a cycle"));
  CHECK(pool.run({"condor_userprio", "-setfactor", "ana@example.org", "7"}).status != 0);
}

TEST_CASE("seat: a kill in mid-cycle loses no usage, and negotiation resumes") {
  SeatedPool pool(kPhysics + "NEGOTIATOR_SCHEDD_PATIENCE = 30\n");
  SeatServer& seat = pool.seat();
  seat.start();
  pool.submit("one", 2, 600, kAsRunner);
  pool.submit("two", 1, 600, kAsRunner + "requirements = false");
  const auto reading = [&] {
    const boost::json::value usage = seat.json({"usage", "--user", kRunner});
    return std::pair(usage.at("time").to_number<double>(),
                     usage.at_pointer("/submitters/0/accumulated_seconds").to_number<double>());
  };

  std::size_t running = 2;
  for (const std::string victim : {"PARLEY", "COLLECTOR", "SCHEDD2"}) {
    CAPTURE(victim);
    REQUIRE(in_time([&] { return pool.slots("Activity == \"Busy\"") == running; }));
    REQUIRE(seat.logs("a cycle matched 0 of 1 ", seat.count("a cycle matched 0 of 1 ") + 1));
    const auto [since, before] = reading();
    const std::string held_up = victim == "PARLEY" ? "SCHEDD2" : victim;
    pool.signal(held_up, SIGSTOP);
    REQUIRE(in_time([&, start = since] { return reading().first >= start + 4; }));
    if (victim == "PARLEY") {
      seat.process().stop(SIGKILL);
      pool.signal(held_up, SIGCONT);
      seat.start();
    } else {
      pool.signal(victim, SIGKILL);
    }

    REQUIRE(in_time([&] { return pool.jobs() == running + 1; }));
    pool.submit("two", 1, 600, kAsRunner);
    CHECK(pool.comes_to_run(running + 1));
    const auto [until, after] = reading();
    const double mean_usage = (after - before) / (until - since);
    CHECK(mean_usage >= static_cast<double>(running));
    CHECK(mean_usage < static_cast<double>(++running));
  }
  CHECK(pool.negotiators().size() == 1);
}

TEST_CASE("seat: no claim id, token or key reaches a log, the ledger, JSON or a page") {
  SeatedPool pool;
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
  SeatServer& seat = pool.seat();
  seat.start();
  const std::string job = RealPool::schedd_name("one") + "#" + pool.submit("one", 9, 600);
  REQUIRE(pool.comes_to_run(8));
  std::ranges::copy(claim_ids(), std::back_inserter(secrets));
  const std::string token(trim(contents_of(pool.guides_token())));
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
  for (const std::string& line : pool.lines(
           {"condor_status", "-any", "-long", "-constraint", "ParleyVersion =!= undefined"})) {
    shown += line;
  }
  CHECK_THAT(shown, Contains("ParleyLedger") && Contains("PriorityFactor"));
  pool.signal("SCHEDD", SIGSTOP);
  CHECK(seat.logs("has not answered in time"));
  pool.signal("SCHEDD", SIGKILL);
  CHECK(seat.logs("a cycle matched", seat.count("a cycle matched") + 2));
  shown += seat.log() + contents_of(seat.dir() + "/parley.db") +
           contents_of(seat.dir() + "/parley.db-wal");
  for (const std::string& secret : secrets) {
    REQUIRE(secret.size() >= 32);
    CHECK(shown.find(secret) == std::string::npos);
  }
}

}  // namespace
}  // namespace parley::testing
