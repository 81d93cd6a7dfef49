#include <algorithm>

#include <boost/json/value_to.hpp>
#include <catch2/catch.hpp>

#include "classad/support/text.h"
#include "tests/tools/watched_pool.h"

namespace parley::testing {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

// One field of each row.
Words column_of(const boost::json::value& rows, std::string_view field) {
  Words cells;
  for (const boost::json::value& row : rows.as_array()) {
    const boost::json::value& cell = row.at(field);
    cells.push_back(cell.is_string() ? std::string(cell.as_string()) : serialize(cell));
  }
  return cells;
}

std::string checked_metrics(const WatchedPool& pool) {
  const http::Response response = http::Client(pool.endpoint()).send({.path = "/metrics"});
  CHECK_THAT(response.content_type, Catch::StartsWith("text/plain; version=0.0.4"));
  const Outcome verdict =
      Process({"check", "metrics"}, {.input = response.body, .program = "promtool"}).wait();
  CHECK_THAT(verdict.out + verdict.err, Catch::Equals(""));
  CHECK(verdict.status == 0);
  return response.body;
}

TEST_CASE("the figures add up a pool's machines, groups and jobs") {
  const WatchedPool pool;
  pool.fill();

  const auto summary = pool.view("summary");
  const auto& resources = summary.at("resources");
  CHECK(column_of(resources, "name") == Words{"Cpus", "Memory", "Disk", "GPUs", "FPGAs"});
  CHECK(column_of(resources, "allocatable") == Words{"17", "34359738368", "2147483648", "5", "2"});
  CHECK(column_of(resources, "used") == Words{"7", "23622320128", "1080033280", "4", "0"});
  CHECK(column_of(resources, "free") == Words{"10", "10737418240", "1067450368", "1", "2"});
  CHECK(summary.at("slots") == pool.json({"status"}).as_array().size());
  CHECK(column_of(pool.view("machines").at("rows"), "state") == Words{"full", "busy"});

  const auto groups = pool.view("groups").at("rows");
  CHECK(column_of(groups, "name") == Words{"<none>", "biology", "physics", "physics.higgs"});
  CHECK(column_of(groups, "usage") == Words{"7", "2", "4", "4"});
  CHECK(groups.at(0).at("jobs") == summary.at("jobs"));
  CHECK(groups.at(2).at("jobs").at("waiting") == 4);
  CHECK(column_of(pool.view("users").at("rows"), "usage") == Words{"4", "2", "1", "0"});
}

TEST_CASE("a machine is the sum of its slots") {
  const WatchedPool pool;
  const auto piece = [](const char* name, const char* state) {
    return WatchedPool::machine("a", {{"Name", name},
                                      {"Cpus", 3},
                                      {"PartitionableSlot", false},
                                      {"DynamicSlot", true},
                                      {"State", state}});
  };
  pool.advertise({WatchedPool::machine("a", {{"Cpus", 2}}), piece("slot1_1@a", "Claimed"),
                  piece("slot1_2@a", "Unclaimed")});
  const auto machines = pool.view("machines").at("rows");
  CHECK(column_of(machines, "jobs") == Words{"1"});
  CHECK(machines.at(0).at("resources").at(0) ==
        boost::json::parse(
            R"({"name": "Cpus", "in_bytes": false, "allocatable": 8, "used": 3, "free": 5})"));
}

TEST_CASE("the server searches and pages the queue") {
  const WatchedPool pool;
  pool.fill();
  const auto ids = [&](const http::Query& query) {
    return column_of(pool.view("jobs", query).at("rows"), "id");
  };
  CHECK(ids({{"offset", "7"}, {"limit", "2"}}) == Words{"1.7", "2.0"});
  CHECK(pool.view("jobs", {{"offset", "9223372036854775807"}}).at("total") == 12);
  CHECK(ids({{"search", " BEN "}}) == Words{"3.0", "4.0"});
  CHECK(ids({{"search", "2"}}) == Words{"2.0", "2.1"});
  CHECK(ids({{"search", "1.3"}}) == Words{"1.3"});
  CHECK(ids({{"state", "held"}}) == Words{"4.0"});
  CHECK(ids({{"state", "fits-nowhere"}}) == Words{"3.0"});
  CHECK(ids({{"state", "group-quota"}, {"offset", "3"}}) == Words{"1.7"});

  CHECK_THROWS_WITH(ids({{"state", "idle"}}), Contains("must be one of: waiting"));
  CHECK_THROWS_WITH(ids({{"limit", "501"}}), Contains("from 0 to 500"));
  CHECK_THROWS_WITH(ids({{"offset", "-1"}}), Contains("0 or more"));
}

TEST_CASE("promtool accepts the metrics, whatever the names") {
  const WatchedPool pool;
  CHECK_THAT(checked_metrics(pool), Contains("\nparley_slots 0\n"));
  pool.fill();
  const std::string metrics = checked_metrics(pool);
  for (
      const char* line : {
          R"(parley_group_usage{group="physics.higgs",parent="physics"} 4)",
          R"(parley_group_quota{group="<none>",parent=""} 17)",
          R"(parley_user_usage{user="physics.higgs.<img/src=x/onerror=alert(1)>\"\\'&amp;é@site",group="physics.higgs"} 4)",
          R"(parley_resource_free{resource="gpus"} 1)",
          R"(parley_jobs{state="held"} 1)",
          R"(parley_waiting_jobs{reason="group-quota"} 4)",
          R"(parley_waiting_jobs{reason="ceiling"} 0)",
          R"(parley_matches_total 6)",
      }) {
    CHECK_THAT(metrics, Contains(fmt::format("\n{}\n", line)));
  }
}

TEST_CASE("the metrics tell what is booked and held") {
  const WatchedPool pool("GROUP_RESERVABLE_physics.higgs = true\n");
  pool.fill();
  const std::int64_t now = pool.view("summary").at("time").as_int64();
  pool.book("later", 3, now + 3600, now + 7200);
  CHECK_THAT(checked_metrics(pool),
             Contains("parley_plan_capacity_cores{group=\"physics.higgs\"} 4\n") &&
                 Contains("parley_plan_booked_cores{group=\"physics.higgs\"} 0\n") &&
                 Contains("parley_reservations{group=\"physics.higgs\",state=\"booked\"} 1\n") &&
                 Contains("\nparley_hold_idle_core_seconds_total 0\n"));
}

TEST_CASE("users past the first 200 share one series") {
  const WatchedPool pool;
  boost::json::array slots;
  for (int i = 0; i < 250; ++i) {
    slots.emplace_back(
        WatchedPool::machine(fmt::format("n{}", i), {{"Cpus", 1},
                                                     {"PartitionableSlot", false},
                                                     {"State", "Claimed"},
                                                     {"RemoteUser", fmt::format("u{}@site", i)}}));
  }
  pool.advertise(slots);
  REQUIRE(eventually([&] { return pool.view("summary").at("users") == 250; }));
  const std::string metrics = checked_metrics(pool);
  CHECK(std::ranges::count_if(split_list(metrics, "\n"), [](std::string_view line) {
          return line.starts_with("parley_user_usage{");
        }) == 201);
  CHECK_THAT(metrics, Contains("parley_user_usage{user=\"<others>\",group=\"\"} 50\n"));
}

TEST_CASE("the dashboard and the metrics need an identity, like the rest") {
  const WatchedPool pool;
  const auto status = [&](const std::string& token, const std::string& path) {
    http::Client client({.remote = http::parse_host_port(pool.url()),
                         .ca_file = pool.files().path("server.pem"),
                         .token = token});
    return client.send({.path = path}).status;
  };
  const std::string token = pool.token("ana");
  for (const char* path : {"/", "/metrics", "/v1/dashboard/summary", "/v1/dashboard/groups",
                           "/v1/dashboard/users", "/v1/dashboard/machines", "/v1/dashboard/jobs"}) {
    CAPTURE(path);
    CHECK(status("", path) == 401);
    CHECK(status("parley_wrong", path) == 401);
    CHECK(status(token, path) == 200);
  }
  CHECK(status("", "/assets/main.js") == 200);
  CHECK(status(token, "/assets/missing.js") == 404);
}

}  // namespace
}  // namespace parley::testing
