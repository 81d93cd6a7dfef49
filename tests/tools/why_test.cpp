#include "negotiator/why/why.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "classad/support/text.h"
#include "collector/ad_store.h"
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
    arguments.insert(arguments.end(), {"--config", files.write("pool.conf", config), "--machines",
                                       files.write("machines", machines), "--jobs",
                                       files.write("jobs", jobs), "--now", "1000"});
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
  for (const std::string& line : source_lines("tests/data/why.txt")) {
    if (line.empty() || line.front() == '#' || pool.add(line)) continue;
    const auto [kind, rest] = first_word(line);
    if (kind == "case") {
      pool = {};
      name = rest;
    } else if (kind == "ask") {
      text = pool.run("why " + rest);
      json = pool.run("why --json " + rest);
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

TEST_CASE("a plan's objections and holds reach the job and the machine") {
  SmallPool pool;
  for (const char* line : {"pslot 2 Cpus = 4", "job 1"}) pool.add(line);
  Warnings warnings;
  const collector::AdStore store({classad::read_ads_from_text(pool.machines)},
                                 {classad::read_ads_from_text(pool.jobs)}, 1, warnings);
  const negotiator::Snapshot snapshot = store.snapshot();
  const config::Policy policy = config::policy_from_text(pool.config, warnings);
  const negotiator::Plan plan{
      .waiting =
          {{"ana@x", negotiator::Reason::placement, "", {0}, {{"spread", "Rack is full", 2}}}},
      .holds = {{.machine = "slot1@n2", .job = "1.0", .submitter = "ana@x", .idle_cores = 4}}};
  const auto ask = [&](const negotiator::why::Question& question) {
    return boost::json::parse(negotiator::why::answer({snapshot, policy, {}, plan}, question));
  };

  const boost::json::value job = ask({.cluster = 1});
  CHECK(job.at("text") == "8 free cores fit this job, but Rack is full.");
  CHECK(job.at_pointer("/objections/0/machines") == 2);
  CHECK(job.at_pointer("/holds/0/machine") == "slot1@n2");
  CHECK(ask({.machine = "n1"}).at_pointer("/waiting/0/objections/0/rule") == "spread");
  CHECK(ask({.machine = "n2"}).at("reason") == "reserved");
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
  CHECK_THAT(pool.run({"why", "9.0"}).err, Contains("there is no cluster 9"));
  CHECK(http::Client(pool.endpoint()).send({.path = "/v1/why"}).status == 400);
  CHECK(run_parley({"why", "1.1"}, pool.remote("")).status == 1);
}

}  // namespace
}  // namespace parley::testing
