#include <ctime>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "classad/support/text.h"
#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

using Catch::Contains;

std::pair<std::string, std::string> first_word(const std::string& line) {
  const std::size_t space = std::min(line.find(' '), line.size());
  return {line.substr(0, space), std::string(trim(std::string_view(line).substr(space)))};
}

// The pool of a case in why.txt.
struct SmallPool {
  std::string config = "UID_DOMAIN = x\n";
  std::string machines;
  std::string jobs;
  std::string priorities;
  int hosts = 0;
  int clusters = 0;
  int claims = 0;
  int now = 1000;

  // False for a line that describes no pool.
  bool add(const std::string& line) {
    const auto [kind, rest] = first_word(line);
    const auto [count, attributes] = first_word(rest);
    if (kind == "config") {
      config += rest + "\n";
    } else if (kind == "priorities") {
      priorities += fmt::format("[{}]\n", rest);
    } else if (kind == "job") {
      add_cluster(std::stoi(count), attributes);
    } else if (kind == "claim") {
      for (int left = std::stoi(count); left > 0; --left) add_claim(attributes);
    } else if (kind == "machine" || kind == "pslot") {
      for (int left = std::stoi(count); left > 0; --left) add_machine(kind == "pslot", attributes);
    } else {
      return false;
    }
    return true;
  }

  void add_machine(bool partitionable, const std::string& attributes) {
    machines += fmt::format(
        R"([Name = "slot1@n{0}"; Machine = "n{0}"; SlotID = 1; State = "Unclaimed"; Cpus = 1;)"
        R"( Memory = 8000; OpSys = "LINUX"; Requirements = true; PartitionableSlot = {1}; {2}])"
        "\n",
        ++hosts, partitionable, attributes);
  }

  void add_claim(const std::string& attributes) {
    machines += fmt::format(
        R"([Name = "slot1_{1}@n{0}"; Machine = "n{0}"; SlotID = 1; DynamicSlot = true; Cpus = 1;)"
        R"( Memory = 0; State = "Claimed"; RemoteUser = "cy@x"; Requirements = true])"
        "\n",
        hosts, ++claims);
    jobs += fmt::format(
        R"([ClusterId = 99; ProcId = {1}; Owner = "cy"; RequestCpus = 1; JobStatus = 2;)"
        R"( Requirements = true; RemoteHost = "slot1_{1}@n{0}"; JobCurrentStartDate = 1000; {2}])"
        "\n",
        hosts, claims, attributes);
  }

  void add_cluster(int count, const std::string& attributes) {
    ++clusters;
    for (int proc = 0; proc < count; ++proc) {
      jobs += fmt::format(
          "[ClusterId = {}; ProcId = {}; Owner = \"ana\"; RequestCpus = 1; Requirements = true; "
          "{}]\n",
          clusters, proc, attributes);
    }
  }

  Outcome run(const std::string& words) const {
    const Scratch files;
    std::vector<std::string> arguments;
    for (const std::string_view word : split_list(words)) arguments.emplace_back(word);
    arguments.insert(arguments.end(),
                     {"--config", files.write("pool.conf", config), "--machines",
                      files.write("machines", machines), "--now", std::to_string(now)});
    if (arguments.front() != "reserve") {
      arguments.insert(arguments.end(), {"--jobs", files.write("jobs", jobs)});
    }
    if (!priorities.empty()) {
      arguments.insert(arguments.end(), {"--priorities", files.write("priorities", priorities)});
    }
    return run_parley(arguments);
  }
};

void check_answer(const Outcome& text, const Outcome& json, const std::string& line) {
  const auto [kind, rest] = first_word(line);
  const auto [first, wanted] = first_word(rest);
  INFO(text.out << text.err);
  if (kind == "fails") {
    CHECK(text.status == std::stoi(first));
    CHECK_THAT(text.err, Contains(wanted));
  } else if (text.status != 0 || json.status != 0) {
    FAIL_CHECK("the command failed");
  } else if (kind == "json") {
    CHECK(serialize(boost::json::parse(json.out).at_pointer(first)) == wanted);
  } else if (kind == "omits") {
    CHECK_THAT(text.out, !Contains(rest));
  } else {
    CHECK(kind == "says");
    CHECK_THAT(text.out, Contains(rest));
  }
}

TEST_CASE("the answers about snapshots are those in why.txt") {
  SmallPool pool;
  std::string name;
  Outcome text;
  Outcome json;
  const Scratch ledgers;
  std::string db;  // the option, once the case has a ledger
  for (const std::string& line : source_lines("tests/data/why.txt")) {
    if (line.empty() || line.front() == '#' || pool.add(line)) continue;
    const auto [kind, rest] = first_word(line);
    if (kind == "case") {
      pool = {};
      name = rest;
      db.clear();
    } else if (kind == "run") {
      db = fmt::format(" --db {}", ledgers.path(std::to_string(std::hash<std::string>()(name))));
      const Outcome outcome = pool.run(rest + db);
      CAPTURE(name, line, outcome.err);
      CHECK(outcome.status == 0);
    } else if (kind == "ask") {
      text = pool.run(fmt::format("why {}{}", rest, db));
      json = pool.run(fmt::format("why --json {}{}", rest, db));
    } else {
      CAPTURE(name, line);
      check_answer(text, json, line);
    }
  }
}

TEST_CASE("a ledger gives its ceilings, and is left as it was") {
  SmallPool pool;
  for (const char* line : {"machine 3", "job 3"}) pool.add(line);
  const Scratch folder;
  const std::string db = folder.path("pool.db");
  CHECK(pool.run("why 1.2 --db " + db).status == 1);
  CHECK(!std::filesystem::exists(db));

  REQUIRE(pool.run("negotiate --db " + db).status == 0);
  REQUIRE(run_parley({"usage", "--db", db, "--user", "ana@x", "--set-ceiling", "1"}).status == 0);
  const std::string before = contents_of(db);
  CHECK_THAT(pool.run("why 1.2 --db " + db).out, Contains("at 1 of 1 under their ceiling"));
  CHECK((contents_of(db) == before));
}

TEST_CASE("a ledger keeps a hold from cycle to cycle, and counts its cost") {
  const Scratch folder;
  const std::string db = folder.path("pool.db");
  // A machine of four cores, with a wide job first in line and narrow ones behind it.
  const auto run = [&](int busy_cores, int now, const std::string& words) {
    SmallPool pool;
    pool.now = now;
    pool.add(fmt::format("pslot 1 Cpus = {}", 4 - busy_cores));
    pool.add(fmt::format("claim {}", busy_cores));
    for (const char* line : {"job 1 RequestCpus = 4", R"(job 9 Owner = "bo")"}) pool.add(line);
    const Outcome outcome = pool.run(fmt::format("{} --json --db {}", words, db));
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return boost::json::parse(outcome.out);
  };
  const auto quotas = [&] {
    return boost::json::parse(run_parley({"quotas", "--db", db, "--json"}).out);
  };

  CHECK(run(4, 1000, "negotiate").at("matches").as_array().empty());
  CHECK(run(2, 2000, "negotiate").at("matches").as_array().empty());
  CHECK(run(1, 3800, "negotiate").at("matches").as_array().empty());
  CHECK(quotas().at_pointer("/holds/0/since") == 1000);
  CHECK(quotas().at("idle_core_hours").to_number<double>() == Approx(1));
  CHECK_THAT(run_parley({"quotas", "--db", db}).out, Contains("slot1@n1") && Contains("cost 1 "));
  CHECK(run(1, 3800, "why 1.0").at_pointer("/holds/0/idle_cores").to_number<double>() == 3);
  CHECK(run(1, 3800, "why 2.0").at("reason") == "reserved");

  CHECK(run(0, 5000, "negotiate").at_pointer("/matches/0/job") == "1.0");
  CHECK(quotas().at("holds").as_array().empty());
  CHECK(quotas().at("idle_core_hours").to_number<double>() == Approx(2));
}

const std::string kLongSleep = "executable = /bin/sleep\narguments = 600\n";

bool is_running(const LivePool& pool, const std::string& job) {
  return pool.run({"queue", job, "--af", "JobStatus"}).out == "2\n";
}

TEST_CASE("a live pool shows a hold and its cost, and keeps it through a SIGKILL") {
  LivePool pool;
  pool.start_worker({"--name", "near", "--cpus", "3"});
  pool.submit(kLongSleep + "queue 3\n");
  REQUIRE(eventually([&] { return is_running(pool, "1.2"); }));
  pool.submit(kLongSleep + "request_cpus = 3\npriority = 5\nqueue\n");
  pool.submit(kLongSleep + "queue\n");
  const auto get = [&](const char* path) {
    return http::Client(pool.endpoint()).send({.path = path}).body;
  };
  const auto plans = [&] { return boost::json::parse(get("/v1/plans")); };
  const auto cost = [&] { return plans().at("idle_core_hours").to_number<double>(); };
  REQUIRE(eventually([&] { return !plans().at("holds").as_array().empty(); }));
  pool.run({"remove", "1.0"});
  REQUIRE(eventually([&] { return cost() > 0; }));
  const boost::json::value since = plans().at_pointer("/holds/0/since");

  pool.server().stop(SIGKILL);
  CHECK(pool.json({"quotas"}).at_pointer("/holds/0/job") == "2.0");
  pool.start_server();
  REQUIRE(eventually([&] { return pool.json({"why", "3.0"}).at("reason") == "reserved"; }));
  CHECK(plans().at_pointer("/holds/0/since") == since);
  CHECK(eventually([&] { return cost() > 0; }));
  CHECK_THAT(pool.run({"why", "2.0"}).out, Contains("is held for this job, with 1 core kept idle"));
  CHECK_THAT(pool.run({"quotas"}).out, Contains("near") && Contains("Holds have cost"));
  CHECK(eventually([&] {
    const std::string metrics = get("/metrics");
    return metrics.find("\nparley_held_machines 1\n") != std::string::npos &&
           metrics.find("\nparley_hold_idle_core_seconds_total 0\n") == std::string::npos;
  }));

  pool.run({"remove", "1"});
  CHECK(eventually([&] { return is_running(pool, "2.0"); }));
  CHECK(!is_running(pool, "3.0"));
}

TEST_CASE("a live pool keeps booked room from others, and starts the booked job in it") {
  LivePool pool({.config = "GROUP_NAMES = a\nGROUP_QUOTA_a = 2\nGROUP_RESERVABLE_a = true\n"
                           "GROUP_ACCEPT_SURPLUS = true\n"});
  pool.start_worker({"--cpus", "3"});
  REQUIRE(eventually([&] { return !pool.json({"status"}).as_array().empty(); }));
  const std::time_t now = std::time(nullptr);
  pool.json({"reserve", "add", "--group=a", "--id=soon", "--cpus=2", "--jobs=1", "--for=10m",
             fmt::format("--from={}", now + 2), fmt::format("--by={}", now + 3000)});
  pool.submit(kLongSleep + "queue 3\n");
  REQUIRE(eventually([&] { return is_running(pool, "1.0"); }));
  CHECK_THAT(pool.run({"why", "1.1"}).out, Contains("is booked by soon"));

  pool.submit(kLongSleep + "request_cpus = 2\naccounting_group = a\nreservation = soon\nqueue\n");
  REQUIRE(eventually([&] { return is_running(pool, "2.0"); }));
  CHECK(std::stoll(pool.run({"queue", "2.0", "--af", "JobCurrentStartDate"}).out) >= now + 2);
  CHECK(!is_running(pool, "1.1"));
}

TEST_CASE("a live pool explains its jobs, groups and machines") {
  LivePool pool({.config = "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 1\n", .tls = true});
  const auto reason = [&](const char* what) { return pool.json({"why", what}).at("reason"); };
  const std::string sleeper = "executable = /bin/sleep\narguments = 600\n";
  pool.submit(sleeper + "accounting_group = physics\nqueue 2\n");
  CHECK(pool.run({"why", "1.0"}).out.starts_with("The pool has no machines."));

  pool.start_worker({"--name", "near", "--cpus", "3"});
  REQUIRE(eventually([&] { return reason("1.0") == "not-idle"; }));
  CHECK_THAT(pool.run({"why", "1.0"}).out, Contains("is running on"));
  CHECK_THAT(run_parley({"why", "1.1"}, pool.remote(pool.token("bo"))).out,
             Contains("2 free cores fit this job, but physics is at 1 of 1"));
  CHECK(reason("physics") == "at-quota");
  CHECK(reason("near") == "group-quota");

  pool.submit(sleeper + "request_cpus = 5\nqueue\n");
  CHECK(pool.json({"why", "2"}).at_pointer("/suggestions/0/to") == "RequestCpus = 3");
  CHECK(pool.run({"queue", "--af", "WaitReason", "WaitSubject"}).out ==
        "undefined undefined\ngroup-quota physics\nfits-nowhere undefined\n");
  CHECK_THAT(pool.run({"queue"}).out, Contains("group-quota") && Contains("fits-nowhere"));

  pool.run({"hold", "2.0", "--reason", "too wide"});
  CHECK_THAT(pool.run({"why", "2.0"}).out, Contains("is held") && Contains("too wide"));
  CHECK_THAT(pool.run({"queue", "--nobatch"}).out, !Contains("fits-nowhere"));
  pool.run({"remove", "2.0"});
  CHECK_THAT(pool.run({"why", "2.0"}).out, Contains("was removed"));
  CHECK_THAT(pool.run({"why", "2.7"}).err, Contains("there is no job 2.7"));
  CHECK_THAT(pool.run({"why", "10-0-0-1.x"}).err, Contains("there is no machine 10-0-0-1.x"));
  CHECK_THAT(pool.run({"why", "9.0"}).err, Contains("there is no cluster 9"));
  CHECK(http::Client(pool.endpoint()).send({.path = "/v1/why"}).status == 400);
  CHECK(run_parley({"why", "1.1"}, pool.remote("")).status == 1);
}

}  // namespace
}  // namespace parley::testing
