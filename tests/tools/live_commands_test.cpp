#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>

#include "classad/support/text.h"
#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

using Catch::Contains;
using Arguments = std::vector<std::string>;

const std::string kSleeper = "executable = /bin/sleep\narguments = 600\n";

// The output of a command that must end with this status.
std::string said(const Outcome& outcome, int status = 0) {
  INFO(outcome.err);
  CHECK(outcome.status == status);
  return status == 0 ? outcome.out : outcome.err;
}

// "000 001 005".
std::string event_codes(const std::string& path) {
  const std::string log = contents_of(path);
  std::string codes;
  for (const std::string_view line : split_list(log, "\n")) {
    if (line.find(" (") == 3) codes.append(codes.empty() ? "" : " ").append(line.substr(0, 3));
  }
  return codes;
}

bool has_status(const LivePool& pool, const std::string& job, const std::string& status) {
  return eventually([&] {
    return pool.run({"queue", job, "--af", "JobStatus"}).out == status + "\n";
  });
}

TEST_CASE("jobs run on two workers, one of them over TLS, and show in the reports") {
  LivePool pool({.config = "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 2\n", .tls = true});
  pool.start_worker({"--name", "near", "--cpus", "1"});
  pool.start_worker({"--name", "far", "--cpus", "1"}, pool.token("far", "worker"));
  // Each job ends only once both have started.
  pool.files().write(
      "meet.sh",
      "touch here.$1\nuntil [ -e here.0 -a -e here.1 ]; do sleep 0.02; done\necho met $1\n");
  pool.files().write(
      "meet.sub",
      "executable = /bin/sh\narguments = meet.sh $(Process)\noutput = out.$(Process)\n"
      "log = log.$(Process)\naccounting_group = physics\nqueue 2\n");
  CHECK(said(pool.run({"submit", "meet.sub"})) == "2 job(s) submitted to cluster 1.\n");
  REQUIRE(said(pool.run({"wait", "1", "--timeout", "60"})) == "Cluster 1: 2 succeeded.\n");
  CHECK(contents_of(pool.files().path("out.1")) == "met 1\n");
  CHECK(event_codes(pool.files().path("log.0")) == "000 001 005");
  CHECK(said(pool.run({"status", "--af", "Name", "Cpus * 2"})) == "slot1@far 2\nslot1@near 2\n");
  CHECK_THAT(said(pool.run({"status", "far"})), Contains("Unclaimed") && !Contains("near"));

  const RunOptions remote = pool.remote(pool.token("ana"));
  const std::string history = said(pool.run({"history", "--json"}));
  CHECK(boost::json::parse(history).at("matches").as_array().size() == 2);
  CHECK(boost::json::parse(history).at_pointer("/jobs/1/exit_code") == 0);
  CHECK(said(run_parley({"history", "--json"}, remote)) == history);
  CHECK_THAT(said(pool.run({"history", "--finished", "--constraint", "job == \"1.1\""})),
             Contains("1 finished job") && Contains("exit 0"));
  CHECK_THAT(said(run_parley({"quotas"}, remote)), Contains("physics"));
  const std::string submitter(pool.json({"usage"}).at_pointer("/submitters/0/name").as_string());
  said(pool.run({"usage", "--user", submitter, "--set-factor", "7"}));
  CHECK_THAT(said(run_parley({"usage", "--json"}, remote)), Contains("\"factor\": 7"));

  CHECK(pool.server().stop().status == 0);
  CHECK(said(pool.run({"history", "--json"})) == history);
  CHECK(said(run_parley({"history", "--json", "--db", pool.dir() + "/parley.db"})) == history);
  CHECK(pool.json({"usage"}).at_pointer("/submitters/0/factor") == 7);
}

TEST_CASE("the queue is listed and changed by id, owner or constraint") {
  const LivePool pool;
  REQUIRE(pool.submit(kSleeper + "batch_name = nap\nlog = log.$(Process)\nqueue 3") == "1");
  REQUIRE(pool.submit(kSleeper + "queue") == "2");
  const std::string global(pool.json({"queue"}).at_pointer("/0/GlobalJobId").as_string());
  const std::string schedd = global.substr(0, global.find('#'));

  CHECK(said(pool.run({"hold", schedd + "#1.0", "--reason", "wrong input"})) == "1 job held.\n");
  CHECK_THAT(said(pool.run({"hold", "1.0"}), 1), Contains("already held"));
  CHECK_THAT(said(pool.run({"queue", "--hold"})), Contains("wrong input") && !Contains("1.1"));
  CHECK_THAT(said(pool.run({"wait", "1.0"}), 1), Contains("queue --hold"));
  said(pool.run({"remove", "1", "--constraint", "ProcId == 2"}));
  CHECK_THAT(
      said(pool.run({"queue"})),
      Catch::Matches(
          R"(OWNER +BATCH_NAME +SUBMITTED +DONE +RUN +IDLE +HOLD +TOTAL +JOB_IDS +WHY_IDLE\n)"
          R"(\S+ +nap +\S+ \S+ +1 +_ +1 +1 +3 +1\.0-1.*\n)"
          R"(\S+ +ID: 2 +\S+ \S+ +_ +_ +1 +_ +1 +2\.0.*\n[^]*3 jobs[^]*)"));
  CHECK_THAT(said(pool.run({"queue", "--nobatch"})), Contains("sleep 600"));
  said(pool.run({"release", "--all"}));
  said(pool.run({"edit", "1.1", "2", "JobPrio", "-5", "Note=\"a b\""}));
  CHECK(said(pool.run({"queue", "--af", "ProcId", "JobPrio", "Note"})) ==
        "0 0 undefined\n1 -5 a b\n0 -5 a b\n");
  CHECK(said(pool.run({"queue", "1", "--long", "--attributes", "Note", "--constraint",
                       "JobPrio < 0"})) == "Note = \"a b\"\n\n");
  CHECK_THAT(said(pool.run({"wait", "2", "--timeout", "0.05"}), 1), Contains("gave up"));

  for (const auto& [arguments, status, message] :
       std::vector<std::tuple<Arguments, int, std::string>>{
           {{"remove"}, 2, "which jobs"},
           {{"remove", "1.x"}, 2, "not a job id"},
           {{"remove", "elsewhere#1.0"}, 1, "not elsewhere"},
           {{"remove", "nobody-at-all"}, 1, "no job"},
           {{"edit", "1", "JobPrio"}, 2, "NAME=VALUE"},
           {{"queue", "--constraint", "ProcId =="}, 1, "--constraint:1:"},
           {{"wait", "99"}, 1, "99"},
           {{"wait", "1.7"}, 1, "no job 1.7"}}) {
    CHECK_THAT(said(pool.run(arguments), status), Contains(message));
  }
  CHECK(said(pool.run({"remove", "1", "2"})) == "3 jobs removed.\n");
  CHECK(pool.json({"queue"}).as_array().empty());
  CHECK(event_codes(pool.files().path("log.0")) == "000 012 013 009");
}

TEST_CASE("wait tells how jobs ended, and rides out a restart of the server") {
  LivePool pool;
  pool.start_worker({"--cpus", "2"});
  const std::string mixed =
      pool.submit("executable = /usr/bin/test\narguments = $(Process) = 0\nqueue 2");
  CHECK(pool.run({"wait", mixed}).out == "Cluster 1: 1 succeeded, 1 failed.\n");
  said(pool.run({"wait", mixed + ".0"}));
  said(pool.run({"wait", mixed + ".1"}), 1);

  pool.files().write("gate.sh", "until [ -e open ]; do sleep 0.02; done\n");
  const std::string gated = pool.submit("executable = /bin/sh\narguments = gate.sh\nqueue");
  Process waiter({"wait", gated}, pool.local());
  REQUIRE(has_status(pool, gated, "2"));
  CHECK_THAT(said(pool.run({"queue", "--run"})), Contains("slot1_"));
  pool.server().stop(SIGKILL);
  pool.start_server();
  CHECK(waiter.running());
  pool.files().write("open", "");
  CHECK(said(waiter.wait()) == "Cluster 2: 1 succeeded.\n");
}

TEST_CASE("advertised slots are listed, changed and matched") {
  const LivePool pool;
  pool.files().write("slots.ads",
                     "Name = \"slot1@n1\"\nCpus = 4\nMemory = 4096\nState = \"Unclaimed\"\n"
                     "Requirements = true\n\nMyType = \"Scheduler\"\nName = \"other\"\n");
  pool.files().write("change.ads", "Name = \"slot1@n1\"\nMemory = 8192\n");
  CHECK_THAT(said(pool.run({"status"})), Contains("parley worker"));
  CHECK(said(pool.run({"advertise", "slots.ads"})) == "1 slot advertised.\n");
  said(pool.run({"advertise", "--changes", "change.ads"}));
  CHECK(said(pool.run({"status", "--af", "Cpus", "Memory"})) == "4 8192\n");
  CHECK(pool.json({"status", "--constraint", "Cpus > 4"}).as_array().empty());
  pool.files().write("wide.sub", kSleeper + "request_cpus = 64\nqueue");
  const Outcome wide = pool.run({"submit", "wide.sub"});
  CHECK(wide.status == 0);
  CHECK_THAT(wide.err, Contains("warning") && Contains("no machine"));
}

TEST_CASE("a slot that names no platform is taken to have the server's") {
  const LivePool pool;
  pool.files().write(
      "slots.ads",
      "Name = \"slot1@n1\"\nCpus = 1\nMemory = 4096\nDisk = 100000\nRequirements = true\n");
  said(pool.run({"advertise", "slots.ads"}));
  pool.submit(kSleeper + "queue");
  CHECK(eventually([&] { return pool.json({"history"}).at("matches").as_array().size() == 1; }));
}

TEST_CASE("an edit that would be ignored, or change who is charged, is refused") {
  const LivePool pool;
  const std::string cluster = pool.submit(kSleeper + "queue");
  CHECK_THAT(said(pool.run({"edit", cluster, "Arguments=\"9\""}), 1), Contains("Argv"));
  CHECK_THAT(said(pool.run({"edit", cluster, "NiceUser=true"}), 1), Contains("protected"));
}

TEST_CASE("an edit takes the names and units of a submit file, and warns of a near miss") {
  const LivePool pool;
  const std::string cluster = pool.submit(kSleeper + "queue");
  said(pool.run(
      {"edit", cluster, "request_memory=2G", "max_runtime", "2h", "priority=5", "RequestDisk=9"}));
  CHECK(pool.run({"queue", "--af", "RequestMemory", "MaxRuntime", "JobPrio", "RequestDisk"}).out ==
        "2048 7200 5 9\n");
  CHECK_THAT(pool.run({"edit", cluster, "RequestMemroy=1"}).err, Contains("mean RequestMemory?"));
}

TEST_CASE("a submission warns of a word for an amount, and of a script that cannot run") {
  const LivePool pool;
  const std::string script = pool.files().write("script", "#!/bin/sh\n");
  const Outcome outcome =
      pool.run({"submit", pool.files().write("job.sub", "executable = " + script +
                                                            "\nrequest_cpus = two\nqueue")});
  CHECK_THAT(outcome.err, Contains("chmod +x") && Contains("taken for an attribute's name"));
  CHECK_THAT(said(pool.run({"wait", "1", "--timeout", "1s"}), 1), Contains("after 1 s"));
}

TEST_CASE("help is a command too, and HTCondor's names for commands lead to ours") {
  const LivePool pool;
  CHECK(pool.run({"help", "submit"}).out == pool.run({"submit", "--help"}).out);
  CHECK_THAT(pool.run({"rm", "1"}).err, Contains("did you mean 'remove'?"));
}

TEST_CASE("a reload may not spoil a limit, or leave a group open by a misspelling") {
  const LivePool pool({"LIC_LIMIT = 1\n"});
  pool.files().write("pool.conf", "LIC_LIMIT = many\n");
  CHECK_THAT(said(pool.run({"reload"}), 1), Contains("pool.conf:1"));
  pool.files().write("pool.conf", "GROUP_NAMES = physics\nGROUP_USERS_physcs = ana\n");
  CHECK_THAT(said(pool.run({"reload"}), 1), Contains("pool.conf:2"));
  pool.files().write("pool.conf", "GROUP_NAMES = physics\nGROUP_USER_physics = ana\n");
  CHECK_THAT(said(pool.run({"reload"}), 1), Contains("mean GROUP_USERS_physics?"));
  pool.files().write("pool.conf", "POOL_USER = ana\n");
  CHECK_THAT(said(pool.run({"reload"}), 1), Contains("mean POOL_USERS?"));
  pool.files().write("pool.conf", "POOL_USER = ana\nPOOL_ADMINS = $(POOL_USER)\n");
  said(pool.run({"reload"}));
  pool.files().write("pool.conf", "PRIORITY_HALFLIF = 60\n");
  CHECK_THAT(pool.run({"reload"}).err, Contains("mean PRIORITY_HALFLIFE?"));
}

TEST_CASE("a reload takes a good file, and keeps the old policy for a bad one") {
  const LivePool pool;
  pool.files().write("pool.conf", "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 2\n");
  said(pool.run({"reload"}));
  pool.files().write("pool.conf", "GROUP_NAMES = chemistry\nGROUP_QUOTA_chemistry = plenty\n");
  CHECK_THAT(said(pool.run({"reload"}), 1), Contains("pool.conf:2"));
  CHECK_THROWS_WITH(pool.submit(kSleeper + "accounting_group = phisics\nqueue"),
                    Contains("physics"));
  CHECK_NOTHROW(pool.submit(kSleeper + "accounting_group = physics\nqueue"));
}

TEST_CASE("a pool in a folder with a long name runs jobs with no configuration") {
  const Scratch files;
  const RunOptions options{.input = "executable = /bin/true\nqueue",
                           .environment = {{"PARLEY_DIR", files.path(std::string(200, 'd'))}}};
  CHECK_THAT(said(run_parley({"queue"}, options), 1), Contains("parley serve --local --dir"));
  const Process server({"serve", "--local"}, options);
  REQUIRE(eventually([&] { return run_parley({"queue"}, options).status == 0; }));
  RunOptions submitter = options;
  submitter.folder = files.folder();
  said(run_parley({"submit", "-"}, submitter));
  said(run_parley({"wait", "1", "--timeout", "60"}, options));
}

TEST_CASE("options stand over variables, and those over the user's own pool") {
  const Scratch state;
  RunOptions options{.environment = {{"XDG_STATE_HOME", state.folder()}}};
  const Process server({"serve", "--dir", state.path("parley")}, options);
  REQUIRE(eventually([&] {
    return run_parley({"queue", "--dir", state.path("parley")}).status == 0;
  }));
  said(run_parley({"queue"}, options));
  options.environment["PARLEY_DIR"] = state.path("other");
  CHECK_THAT(said(run_parley({"queue"}, options), 1), Contains("other/parley.sock"));
  options.environment["PARLEY_SERVER"] = "http://127.0.0.1";
  CHECK_THAT(said(run_parley({"queue"}, options), 1), Contains("both"));
  said(run_parley({"queue", "--dir", state.path("parley")}, options));
  options.environment.erase("PARLEY_DIR");
  CHECK_THAT(said(run_parley({"queue"}, options), 1), Contains("only TLS"));
}

}  // namespace
}  // namespace parley::testing
