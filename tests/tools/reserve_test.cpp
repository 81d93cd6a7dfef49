#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

const std::string kPhysics =
    "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 10\nGROUP_RESERVABLE_physics = true\n";

Words joined(Words first, const Words& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

std::string machine_of(int cores, std::string_view host = "n1") {
  return fmt::format(
      "MyType = \"Machine\"\nName = \"slot1@{}\"\nPartitionableSlot = true\nCpus = {}\n"
      "Memory = 65536\nDisk = 1000000\nGPUs = 2\nRequirements = true\n",
      host, cores);
}

boost::json::value reply_of(const Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return boost::json::parse(outcome.out);
}

std::string refusal_of(const Outcome& outcome, int status = 1) {
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  return outcome.err;
}

class ReservableSnapshot {
 public:
  Outcome run(const Words& words, const std::string& now = "0") const {
    return run_parley(joined(words, {"--config", "pool.conf", "--machines", "machines.ads", "--db",
                                     "pool.db", "--now", now}),
                      {.folder = files.folder()});
  }
  Outcome add(const std::string& definition, const Words& more = {}) const {
    files.write("wanted.json", definition);
    return run(joined({"reserve", "add", "--group", "physics", "--user", "ana", "--file",
                       "wanted.json", "--json"},
                      more));
  }
  Outcome report(const Words& words) const {
    return run_parley(joined(words, {"--db", "pool.db"}), {.folder = files.folder()});
  }

  Scratch files;

 private:
  std::string config_ = files.write("pool.conf", kPhysics);
  std::string machines_ = files.write("machines.ads", machine_of(16));
  std::string jobs_ = files.write("jobs.ads",
                                  "ClusterId = 1\nProcId = 0\nOwner = \"bo\"\n"
                                  "Requirements = false\n");
};

const std::string kSixAtFirst =
    R"({"arrival": 0, "deadline": 2, "stages": [{"count": 6, "duration": 2, "memory": 1024}]})";

TEST_CASE_METHOD(ReservableSnapshot, "a definition is booked, and its total is printed") {
  CHECK(reply_of(add(kSixAtFirst)).at("id") == "r1");
  const boost::json::value second = reply_of(
      add("\xEF\xBB\xBF\r\n"
          R"({"Arrival": 0, "deadline": 8.0, "mode": "all", "agent": "GREEDY", "direction": "Early",
          "stages": [{"count": 14, "gang": 2, "duration": 4, "cpus": 1, "memory": 1024}]})"
          "\r\n"));
  CHECK(second.at("allocation") == boost::json::parse(R"([{"start": 0, "end": 2, "cpus": 4},
      {"start": 2, "end": 6, "cpus": 10}, {"start": 6, "end": 8, "cpus": 4}])"));
  CHECK_THAT(refusal_of(add(kSixAtFirst)), Contains("free capacity") && Contains("(6 to 8)"));
}

TEST_CASE_METHOD(ReservableSnapshot, "a tainted machine is not booked") {
  const auto taint_second = [&](std::string_view taint) {
    files.write("machines.ads",
                fmt::format("{}\n{}{}\n", machine_of(5), machine_of(5, "n2"), taint));
  };
  for (const char* taint : {"Cordoned = true", R"(Taints = {[Key = "k"; Effect = "NoExecute"]})"}) {
    taint_second(taint);
    CHECK_THAT(refusal_of(add(kSixAtFirst)), Contains("hold 5 such containers"));
  }
  taint_second(R"(Taints = {[Key = "k"; Effect = "PreferNoSchedule"]})");
  CHECK(reply_of(add(kSixAtFirst)).at("id") == "r1");
}

TEST_CASE_METHOD(ReservableSnapshot, "a faulty definition is refused with its file and cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"dedline": 9})", "did you mean \"deadline\""},
      {R"({"deadline": 9, "stages": [{"duration": 1, "cpu": 2}]})", "stage 1: there is no field"},
      {R"({"deadline": 9, "stages": [{"duration": 1, "memory": -1}]})", "\"memory\" must be"},
      {R"({"deadline": 9, "period": 12.5, "stages": []})", "whole number"},
      {R"({"deadline": 9, "agent": "fast", "stages": []})", "try-many, aligned, greedy"},
      {R"({"deadline": 9})", "\"stages\" is missing"},
      {"\n{\"deadline\": 9\n\"stages\": []}", "wanted.json:3:1"},
      {R"({"deadline": "9", "stages": []})", "no quotes"},
      {"[]", "must be a JSON object"},
      {"", "is empty"}};
  for (const auto& [text, cause] : cases) {
    CHECK_THAT(refusal_of(add(text)), Contains("wanted.json") && Contains(cause));
  }
}

TEST_CASE_METHOD(ReservableSnapshot, "plain flags book, retry, update, list and remove") {
  const Words wanted{"reserve",         "add", "--group", "physics", "--user",           "ana",
                     "--cpus",          "8",   "--jobs",  "2",       "--memory",         "3G",
                     "--for",           "2h",  "--id",    "run",     "--name=big \x1b!", "--by",
                     "1970-01-02 09:00"};
  CHECK_THAT(run(wanted).out, Contains("1970-01-01 00:00:00  1970-01-01 02:00:00      8"));
  const boost::json::value again = reply_of(run(joined(wanted, {"--json"}), "60"));
  CHECK(again.at("allocation").at(0).at("start") == 0);
  CHECK(again.at("definition").at("stages").at(0).at("memory") == 1536);
  CHECK_THAT(run({"reserve", "list"}).out, Contains("active") && Contains("big \\x1b!"));
  CHECK_THAT(report({"quotas"}).out, Contains("  run ") && Contains("<default>"));
  CHECK(reply_of(report({"quotas", "--json"})).at("plans").at(0).at("default").at("cpus") == 2);

  const Words update{"reserve", "update", "run", "--for", "1h", "--from", "7200", "--json"};
  CHECK_THAT(refusal_of(run(joined(update, {"--cpus", "11"}))), Contains("capacity"));
  CHECK_THAT(refusal_of(run(joined(update, {"--cpus", "2", "--user", "bo"}))), Contains("owner"));
  CHECK(reply_of(run(joined(update, {"--gpus", "2"}))).at("owner") == "ana");
  CHECK(reply_of(report({"reserve", "list", "--json", "--until", "7200"})).at("reservations") ==
        boost::json::array());
  CHECK(report({"reserve", "remove", "--id", "run"}).out == "Removed run of ana in physics.\n");
  CHECK_THAT(refusal_of(report({"reserve", "remove", "run"})), Contains("no reservation"));

  refusal_of(run({"reserve", "add", "--group", "physics", "--cpus", "8"}), 2);
  refusal_of(run({"reserve", "add", "--group=physics", "--cpus=8", "--for=1:30", "--by=9999"}), 2);
  refusal_of(add(kSixAtFirst, {"--cpus", "8"}), 2);
}

TEST_CASE_METHOD(ReservableSnapshot, "negotiate replans in the ledger, and why only looks") {
  reply_of(add(R"({"deadline": 2000, "stages": [{"count": 8, "gang": 8, "duration": 2000}]})"));
  files.write("machines.ads", machine_of(4));
  const auto state = [&] {
    return reply_of(run({"reserve", "list", "--json"})).at("reservations").at(0).at("state");
  };
  CHECK_THAT(run({"negotiate", "--jobs", "jobs.ads"}, "10").err, Contains("booked more than"));
  CHECK_THAT(run({"why", "1.0", "--jobs", "jobs.ads"}, "310").err, Contains("r1 was displaced"));
  CHECK(state() == "active");
  CHECK(run({"negotiate", "--jobs", "jobs.ads"}, "310").status == 0);
  CHECK(state() == "displaced");
  CHECK_THAT(report({"reserve", "list"}).out, Contains("r1 was displaced, as"));
}

TEST_CASE("a live pool's bookings are used, keep to rights and survive a SIGKILL") {
  LivePool pool({.config = kPhysics, .tls = true});
  pool.start_worker({"--cpus", "4"});
  REQUIRE(eventually([&] { return !pool.json({"status"}).as_array().empty(); }));
  const RunOptions ana = pool.remote(pool.token("ana"));
  const std::string by = fmt::format("--by={}", std::time(nullptr) + 5000);
  const Words soon{"reserve", "add", "--group=physics", "--cpus=3", "--for=1h", by, "--json"};

  const boost::json::value booked = reply_of(run_parley(joined(soon, {"--id=mine"}), ana));
  CHECK(booked.at("owner") == "ana");
  CHECK_THAT(refusal_of(run_parley(soon, ana)), Contains("earliest time"));
  CHECK_THAT(refusal_of(run_parley(joined(soon, {"--user=bo"}), ana)), Contains("only an admin"));
  CHECK_THAT(refusal_of(run_parley({"reserve", "remove", "mine"}, pool.remote(pool.token("bo")))),
             Contains("only its owner"));
  CHECK_THAT(refusal_of(run_parley(
                 joined(soon, {"--db", pool.dir() + "/parley.db", "--config", pool.config_file(),
                               "--machines", pool.files().write("m.ads", machine_of(4))}))),
             Contains("server"));

  const std::string job = "accounting_group = physics\nreservation = mine\n";
  CHECK(pool.run({"wait", pool.submit(job + "executable = /bin/true\nqueue 3")}).status == 0);
  const std::string slow =
      pool.submit(job + "executable = /bin/sleep\narguments = 600\nmax_runtime = 1s\nqueue");
  CHECK(eventually([&] {
    return pool.run({"queue", slow, "--af", "HoldReasonCode"}).out == "47\n";
  }));

  http::Client client(pool.endpoint());
  const boost::json::value plan =
      boost::json::parse(client.send({.path = "/v1/plans"}).body).at("plans").at(0);
  CHECK(plan.at("capacity").at("cpus") == 4);
  CHECK(plan.at("bookings").at(0).at("allocation") == booked.at("allocation"));
  CHECK(pool.json({"quotas"}).at("plans").at(0).at("default").at("cpus") == 1);
  CHECK(client.send({"DELETE", "/v1/reservations/none"}).status == 404);

  pool.server().stop(SIGKILL);
  CHECK(pool.json({"reserve", "list"}).at("reservations").as_array().size() == 1);
  pool.start_server();
  CHECK(reply_of(run_parley(joined(soon, {"--id=mine"}), ana)).at("allocation") ==
        booked.at("allocation"));
  CHECK(run_parley({"reserve", "remove", "mine"}, ana).status == 0);
  CHECK(pool.json({"reserve", "list"}).at("reservations").as_array().empty());
}

}  // namespace
}  // namespace parley::testing
