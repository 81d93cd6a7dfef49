#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

using Catch::Contains;

const std::string kJob = "executable = /bin/true\n";

// Someone who runs commands against a pool.
struct Caller {
  RunOptions options;

  Outcome run(const std::vector<std::string>& arguments) const {
    return run_parley(arguments, options);
  }
  bool may(const std::vector<std::string>& arguments) const { return run(arguments).status == 0; }

  // The message with which the command is refused; empty if it is not.
  std::string refusal(const std::vector<std::string>& arguments) const {
    const Outcome outcome = run(arguments);
    return outcome.status == 1 ? outcome.err : "";
  }

  Caller with(const std::string& input) const {
    Caller copy = *this;
    copy.options.input = input;
    return copy;
  }
  Outcome submit(const std::string& description) const {
    return with(description).run({"submit", "-"});
  }
};

Caller unix_user(const LivePool& pool, const std::string& name) {
  Caller caller{pool.local()};
  caller.options.user = name;
  return caller;
}

http::Client client_of(const LivePool& pool, const std::string& token) {
  http::Endpoint endpoint = pool.endpoint();
  endpoint.token = token;
  return http::Client(endpoint);
}

// Submits without the command's own checks, and returns the status.
int put_job(http::Client& client, const std::string& attributes, const std::string& jobs = "{}") {
  const auto reserved = boost::json::parse(client.send({"POST", "/v1/clusters"}).body);
  return client
      .send({"PUT",
             fmt::format("/v1/clusters/{}", reserved.at("cluster").as_int64()),
             {},
             fmt::format(
                 R"({{"base": {{"Cmd": "/bin/true", "Requirements": true{}}}, "jobs": [{}]}})",
                 attributes, jobs)})
      .status;
}

TEST_CASE("a user changes only their own jobs, and an admin anyone's") {
  const LivePool pool({.tls = true});
  const Caller ana{pool.remote(pool.token("ana"))};
  const Caller ben{pool.remote(pool.token("ben"))};
  const Caller admin{pool.remote(pool.token("cy", "admin"))};
  REQUIRE(ana.submit(kJob + "environment = KEY=hidden\nqueue").status == 0);
  CHECK(ben.run({"queue", "--af", "Owner"}).out == "ana\n");
  CHECK_THAT(ben.run({"queue", "--long"}).out, !Contains("hidden"));
  CHECK_THAT(ana.run({"queue", "--long"}).out, Contains("hidden"));

  for (const char* verb : {"remove", "hold", "release"}) {
    CHECK_THAT(ben.refusal({verb, "1.0"}), Contains("ana"));
    CHECK_FALSE(ben.may({verb, "ana"}));
    CHECK_FALSE(ben.may({verb, "--constraint", "true"}));
  }
  CHECK_THAT(ben.refusal({"edit", "1", "JobPrio=9"}), Contains("ana"));
  CHECK_THAT(ana.refusal({"edit", "1", "Owner=\"ben\""}), Contains("Owner"));
  CHECK(ana.run({"queue", "--af", "Owner", "JobStatus", "JobPrio"}).out == "ana 1 0\n");
  CHECK(ana.may({"hold", "1"}));
  CHECK(admin.may({"remove", "ana"}));
}

TEST_CASE("no attribute makes a job another user's, or charges it to one") {
  const LivePool pool({.config = "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 1\n"});
  http::Client ana = client_of(pool, pool.token("ana"));
  for (const char* claim :
       {R"("Owner": "ben")", R"("owner": "root")", R"("User": "ben@example.org")",
        R"("AccountingGroup": "physics.ben")", R"x("Owner": "/Expr(strcat(\"b\", \"en\"))/")x",
        R"x("AccountingGroup": "/Expr(strcat(\"physics.\", \"ben\"))/")x"}) {
    CAPTURE(claim);
    CHECK(put_job(ana, std::string(", ") + claim) / 100 == 4);
    CHECK(put_job(ana, "", fmt::format("{{}}, {{{}}}", claim)) / 100 == 4);
  }
  CHECK(pool.json({"queue"}).as_array().empty());
  CHECK(put_job(ana, R"(, "AccountingGroup": "physics.ana")") / 100 == 2);
}

TEST_CASE("each role may do its own work and no other's") {
  const LivePool pool({.tls = true});
  const Caller user{pool.remote(pool.token("ana"))};
  const Caller worker{pool.remote(pool.token("n1", "worker"))};
  const Caller other_worker{pool.remote(pool.token("n2", "worker"))};
  const std::string slot = "Name = \"slot1@n1\"\nCpus = 1\nRequirements = false\n";

  CHECK_THAT(user.with(slot).refusal({"advertise", "-"}), Contains("worker"));
  CHECK_THAT(user.refusal({"worker"}), Contains("worker"));
  CHECK(worker.with(slot).may({"advertise", "-"}));
  CHECK_FALSE(other_worker.with(slot).may({"advertise", "-"}));
  CHECK_THAT(worker.submit(kJob + "queue").err, Contains("user"));
  for (const Caller& caller : {user, worker}) {
    CHECK(caller.may({"status"}));
    CHECK_THAT(caller.refusal({"reload"}), Contains("admin"));
    CHECK_THAT(caller.refusal({"token", "create", "ana", "--role", "admin"}), Contains("admin"));
    CHECK_THAT(caller.refusal({"token", "list"}), Contains("admin"));
    CHECK_THAT(caller.refusal({"token", "revoke", "1"}), Contains("admin"));
    CHECK_THAT(caller.refusal({"usage", "--user", "ana@x", "--set-factor", "1"}),
               Contains("admin"));
  }
}

TEST_CASE("a pool of Parley's own has no other negotiator to compare with") {
  const LivePool pool({.tls = true});
  const Caller ana{pool.remote(pool.token("ana"))};
  CHECK_THAT(ana.refusal({"shadow"}), Contains("--pool and --dry-run"));
}

TEST_CASE("an admin can restrict who may use a group") {
  const LivePool pool({.config = "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 1\n"
                                 "GROUP_USERS_physics = ana\n",
                       .tls = true});
  const Caller ana{pool.remote(pool.token("ana"))};
  const Caller ben{pool.remote(pool.token("ben"))};
  const std::string in_group = kJob + "accounting_group = physics\nqueue";
  CHECK_THAT(ben.with(in_group).refusal({"submit", "-"}), Contains("physics"));
  CHECK(ana.submit(in_group).status == 0);
  REQUIRE(ben.submit(kJob + "queue").status == 0);
  CHECK_THAT(ben.refusal({"edit", "--all", "AccountingGroup=\"physics.ben\""}),
             Contains("AccountingGroup"));
}

TEST_CASE("TCP needs a token, which is stored hashed and can be revoked") {
  LivePool pool({.tls = true});
  CHECK_THAT(Caller{pool.remote("")}.refusal({"queue"}), Contains("token"));
  CHECK_THAT(Caller{pool.remote("made-up")}.refusal({"queue"}), Contains("token"));

  const boost::json::value made = pool.json({"token", "create", "ana"});
  const std::string token(made.at("token").as_string());
  Caller ana{pool.remote("")};
  ana.options.environment["PARLEY_TOKEN_FILE"] =
      pool.files().write("ana.token", "\xEF\xBB\xBF" + token + "\r\n");
  CHECK(ana.may({"queue"}));
  CHECK_THAT(pool.run({"token", "list"}).out, Contains("ana") && !Contains(token));
  CHECK_THAT(pool.server().log(), !Contains(token));
  for (const auto& file : std::filesystem::directory_iterator(pool.dir())) {
    if (file.is_regular_file()) CHECK(contents_of(file).find(token) == std::string::npos);
  }

  REQUIRE(pool.run({"token", "revoke", boost::json::serialize(made.at("id"))}).status == 0);
  CHECK_THAT(ana.refusal({"queue"}), Contains("revoked"));
  pool.server().stop();
  pool.start_server();
  CHECK_THAT(ana.refusal({"queue"}), Contains("revoked"));
}

TEST_CASE("the size of a submission and the rate of requests are limited") {
  const LivePool pool({.config = "MAX_JOBS_PER_SUBMISSION = 2\nMAX_REQUESTS_PER_SECOND = 20\n"});
  CHECK_THROWS_WITH(pool.submit(kJob + "queue 3"), Contains("2"));
  http::Client ana = client_of(pool, pool.token("ana"));
  CHECK(put_job(ana, "", "{}, {}, {}") == 413);
  CHECK(ana.send({.path = std::string(70'000, '/')}).status == 431);
  CHECK(pool.json({"queue"}).as_array().empty());

  http::Response response;
  for (int i = 0; i < 10'000 && response.ok(); ++i) response = ana.send({.path = "/v1/whoami"});
  CHECK(response.status == 429);
  CHECK_THAT(http::refusal_message(response), Contains("20"));
  CHECK(client_of(pool, pool.token("ben")).send({.path = "/v1/whoami"}).ok());
}

TEST_CASE("Unix users are known by their credentials, and their jobs run as them") {
  if (geteuid() != 0) {
    WARN("only root can act as other users");
    return;
  }
  LivePool pool({.config = "POOL_WORKERS = nobody\n"});
  const Caller nobody = unix_user(pool, "nobody");
  const Caller daemon = unix_user(pool, "daemon");
  const std::string whoami =
      "executable = /usr/bin/id\narguments = -un\noutput = id.$(Cluster)\nqueue";
  REQUIRE(daemon.submit(whoami).status == 0);
  REQUIRE(nobody.submit(whoami).status == 0);
  CHECK_THAT(nobody.refusal({"remove", "1"}), Contains("daemon"));
  CHECK_THAT(nobody.refusal({"reload"}), Contains("admin"));
  CHECK_THAT(daemon.refusal({"worker"}), Contains("worker"));
  CHECK_FALSE(nobody.may({"history", "--db", pool.dir() + "/parley.db"}));

  // A worker that cannot switch users runs only its own user's jobs.
  Process unprivileged({"worker", "--name", "humble", "--cpus", "2"}, nobody.options);
  CHECK(nobody.may({"wait", "2", "--timeout", "60"}));
  CHECK(daemon.run({"queue", "1", "--af", "JobStatus", "NumJobStarts"}).out == "1 0\n");
  pool.start_worker({"--name", "mighty"});
  CHECK(daemon.may({"wait", "1", "--timeout", "60"}));
  CHECK(contents_of(pool.files().path("id.1")) == "daemon\n");
  CHECK(contents_of(pool.files().path("id.2")) == "nobody\n");

  // The job of someone without an account does not fall back to root.
  Caller ghost{pool.local()};
  ghost.options.environment["PARLEY_TOKEN"] = pool.token("no-such-account");
  REQUIRE(ghost.submit(whoami).status == 0);
  CHECK_THAT(ghost.run({"wait", "3", "--timeout", "60"}).out, Contains("1 held"));
  CHECK_FALSE(std::filesystem::exists(pool.files().path("id.3")));
}

}  // namespace
}  // namespace parley::testing
