#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "tests/tools/live_pool.h"
#include "tests/tools/stated_limits.h"

namespace parley::testing {
namespace {

using Catch::Contains;

http::Client client_for(const LivePool& pool, const std::string& user) {
  http::Endpoint endpoint = pool.endpoint();
  endpoint.token = pool.token(user);
  return http::Client(endpoint);
}

// The reply's body. `fields` each end in a comma.
std::string submit_fields(http::Client& client, const std::string& fields) {
  const std::string reserved = client.send({"POST", "/v1/clusters"}).body;
  const int cluster = std::stoi(reserved.substr(reserved.find(':') + 1));
  const std::string job = fmt::format(R"({{{} "Cmd": "/bin/true", "Requirements": true}})", fields);
  return client
      .send({"PUT", fmt::format("/v1/clusters/{}", cluster), {}, R"({"jobs": [)" + job + "]}"})
      .body;
}

http::Response advertise_slot(http::Client& client, const std::string& name) {
  return client.send({"POST", "/v1/slots", {}, fmt::format(R"([{{"Name": "{}"}}])", name)});
}

TEST_CASE("a user who uses up their share of attribute names harms nobody else") {
  const LivePool pool;
  const std::size_t most = stated_limits().at("New attribute names from one user");
  const std::string refusal = fmt::format("the user ana has brought over {} new", most);
  const std::string taken = R"("jobs": 1)";
  http::Client ana = client_for(pool, "ana");
  http::Client ben = client_for(pool, "ben");

  CHECK_THAT(submit_fields(ana, numbered(most - 100, R"("A@": 1,)")), Contains(taken));
  CHECK_THAT(submit_fields(ana, numbered(101, R"("B@": 1,)")), Contains(refusal));
  CHECK_THAT(ana.send({"GET", "/v1/jobs", {{"constraint", "Novel > 1"}}}).body, Contains(refusal));
  CHECK_THAT(submit_fields(ana, R"("A7": 2,)"), Contains(taken));
  CHECK_THAT(submit_fields(ben, R"("Novel": 2,)"), Contains(taken));

  http::Client admin(pool.endpoint());
  CHECK_THAT(submit_fields(admin, numbered(most + 1, R"("C@": 1,)")), Contains("this request"));
  CHECK_THAT(submit_fields(admin, R"("Newer": 1,)"), Contains(taken));
}

TEST_CASE("names and reasons may be as long as stated, and a pool has so many slots") {
  const LivePool pool({.config = "MAX_SLOTS = 1\n"});
  http::Client admin(pool.endpoint());
  const std::string cluster = pool.submit("executable = /bin/true\nqueue\n");
  for (const std::size_t beyond : {1, 0}) {
    const auto text = [&](const std::string& row) {
      return std::string(stated_limits().at(row) + beyond, 'x');
    };
    const int status = static_cast<int>(beyond);
    const std::string reason = text("A reason for a hold, a removal or a cordon");
    CHECK(pool.run({"hold", cluster, "--reason", reason}).status == status);
    CHECK(pool.run({"token", "create", text("A user's name")}).status == status);
    CHECK(advertise_slot(admin, text("A slot's name")).ok() == (beyond == 0));
    const std::size_t rows = stated_limits().at("Rows in a page of the dashboard") + beyond;
    const std::string users = "/v1/dashboard/users";
    CHECK(admin.send({"GET", users, {{"limit", std::to_string(rows)}}}).ok() == (beyond == 0));
    CHECK(admin.send({"GET", users, {{"search", text("A search in the dashboard")}}}).ok() ==
          (beyond == 0));
  }
  CHECK_THAT(advertise_slot(admin, "second").body, Contains("MAX_SLOTS, which is 1"));
  CHECK(advertise_slot(admin, std::string(stated_limits().at("A slot's name"), 'x')).ok());
}

TEST_CASE("a malformed MaxRuntime or Reservation is refused, however it comes") {
  const LivePool pool;
  http::Client ana = client_for(pool, "ana");
  const std::string cluster = pool.submit("executable = /bin/true\nqueue\n");
  for (const std::string name : {"MaxRuntime", "Reservation"}) {
    for (const std::string value : {R"("2h")", "-5", "0", "true", R"("")"}) {
      CAPTURE(name, value);
      CHECK_THAT(submit_fields(ana, fmt::format(R"("{}": {},)", name, value)), Contains("error"));
      CHECK(pool.run({"edit", cluster, fmt::format("{}={}", name, value)}).status == 1);
    }
    CHECK(pool.run({"edit", cluster, name + "=soon"}).status == 1);
    CHECK(pool.run({"edit", cluster, name + "=undefined"}).status == 0);
  }
  CHECK(pool.run({"edit", cluster, "MaxRuntime=3600 * RequestCpus"}).status == 0);
}

}  // namespace
}  // namespace parley::testing
