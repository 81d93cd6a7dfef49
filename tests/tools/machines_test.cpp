// Placement and the admins' commands, through a real server and real workers.
#include <set>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

using Catch::Contains;

const std::string kSleeper = "executable = /bin/sleep\narguments = 600\nrequest_memory = 1\n";

class RackedPool : public LivePool {
 public:
  explicit RackedPool(const std::string& config = "") : LivePool({.config = config, .tls = true}) {}

  void add_host(const std::string& name, const std::string& rack, int cpus) {
    start_worker({"--name", name, "--cpus", std::to_string(cpus), "--attribute",
                  fmt::format("Rack = \"{}\"", rack)});
    REQUIRE(eventually([&] { return !json({"status", name}).as_array().empty(); }));
  }

  // The hosts of a cluster's running jobs come to be these, as in "n1 n1 n2".
  bool comes_to_run(const std::string& cluster, const std::string& hosts) const {
    return eventually([&] {
      std::multiset<std::string> found;
      const boost::json::value jobs = json({"queue", cluster, "--constraint", "JobStatus == 2"});
      for (const auto& job : jobs.as_array()) {
        const std::string slot(job.at("RemoteHost").as_string());
        found.insert(slot.substr(slot.find('@') + 1));
      }
      return fmt::format("{}", fmt::join(found, " ")) == hosts;
    });
  }
};

TEST_CASE("spread holds in a live pool, and a rebalancing restores it") {
  const bool periodic = GENERATE(false, true);
  RackedPool pool(periodic ? "REBALANCE_INTERVAL = 1\nREBALANCE_MAX_EVICTIONS = 1\n" : "");
  pool.add_host("n1", "a", 4);
  const std::string id = pool.submit(kSleeper + "spread = Rack\nqueue 4");
  REQUIRE(pool.comes_to_run(id, "n1 n1 n1 n1"));
  pool.add_host("n2", "b", 4);
  if (!periodic) {
    CHECK_THAT(pool.run({"rebalance", "--dry-run", "--max", "1"}).out,
               Contains("Would evict 1 job, which mends 0 of 1"));
    const auto dump = [&](const std::string& command) {
      return pool.files().write(command + ".ads", pool.run({command, "--long"}).out);
    };
    const auto offline =
        pool.json({"rebalance", "--machines", dump("status"), "--jobs", dump("queue")});
    CHECK(offline.at("dry_run") == true);
    CHECK(offline.at("imbalances").at(0).at("domains").at(1).at("after") == 2);
    CHECK(pool.json({"rebalance"}).at("dismissals") == offline.at("dismissals"));
  }
  CHECK(pool.comes_to_run(id, "n1 n1 n2 n2"));
  const auto evictions = pool.json({"history", "--evictions"}).at("evictions");
  REQUIRE(evictions.as_array().size() == 2);
  CHECK(evictions.at(0).at("rule") == "rebalance");
}

TEST_CASE("anti-affinity holds across cycles, and why and queue say so") {
  RackedPool pool;
  pool.add_host("n1", "a", 4);
  const std::string replica =
      kSleeper + "+App = \"db\"\nanti_affinity = Machine where App == \"db\"\nqueue";
  REQUIRE(pool.comes_to_run(pool.submit(replica), "n1"));
  const std::string second = pool.submit(replica);
  CHECK(pool.json({"why", second + ".0"}).at("reason") == "placement");
  CHECK(pool.run({"queue", second, "--af", "WaitReason"}).out == "placement\n");
  pool.add_host("n2", "a", 4);
  CHECK(pool.comes_to_run(second, "n2"));
}

TEST_CASE("a gang of a higher class starts only when all of it can") {
  RackedPool pool("PRIORITY_CLASS_high = 1000\n");
  pool.add_host("n1", "a", 2);
  const std::string low = pool.submit(kSleeper + "queue 2");
  REQUIRE(pool.comes_to_run(low, "n1 n1"));
  const std::string gang = pool.submit(kSleeper + "priority_class = high\ngang_size = 3\nqueue 3");
  CHECK(pool.json({"why", gang + ".0"}).at("reason") == "gang");
  CHECK(pool.json({"history", "--evictions"}).at("evictions").as_array().empty());
  pool.add_host("n2", "a", 1);
  CHECK(pool.comes_to_run(gang, "n1 n1 n2"));
  CHECK(pool.json({"history", "--evictions"}).at("evictions").at(0).at("rule") == "class");
}

TEST_CASE("a drain moves all but daemon jobs, and outlasts a SIGKILL") {
  RackedPool pool;
  pool.add_host("n1", "a", 2);
  const std::string daemon = pool.submit(kSleeper + "daemon = true\nqueue");
  const std::string job = pool.submit(kSleeper + "log = job.log\nqueue");
  REQUIRE(pool.comes_to_run(job, "n1"));
  pool.add_host("n2", "a", 2);
  REQUIRE(pool.comes_to_run(daemon, "n1 n2"));

  const RunOptions ana = pool.remote(pool.token("ana"));
  for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{
           {"drain", "n1"}, {"cordon", "n1"}, {"taint", "n1", "a:NoExecute"}, {"rebalance"}}) {
    CHECK_THAT(run_parley(words, ana).err, Contains("admin"));
  }
  CHECK(pool.run({"drain", "n1", "typo"}).status == 1);
  CHECK(pool.run({"drain", "n1", "--deadline", "soon"}).status == 2);
  CHECK(pool.json({"taint"}).as_array().empty());
  CHECK(pool.run({"drain", "n1", "--finish", "--timeout", "0"}).status == 1);

  CHECK_THAT(pool.run({"drain", "n1", "--wait", "--reason", "new fan"}).out, Contains("drained"));
  CHECK(pool.comes_to_run(job, "n2"));
  CHECK_THAT(contents_of(pool.files().path("job.log")), Contains("n1 is being drained: new fan"));
  CHECK_THAT(pool.server().log(), Contains("must leave"));

  pool.json({"taint", "n2", "slow:PreferNoSchedule"});
  pool.server().stop(SIGKILL);
  pool.start_server();
  CHECK_THAT(pool.run({"status"}).out, Contains("cordoned:NoSchedule (draining)") &&
                                           Contains("slow:PreferNoSchedule") &&
                                           Contains("Allocatable"));
  CHECK(pool.comes_to_run(daemon, "n1 n2"));
  pool.json({"uncordon", "n1"});
  pool.json({"taint", "n2", "slow-"});
  CHECK(pool.json({"taint"}).as_array().empty());
  pool.json({"remove", daemon + ".0"});
  CHECK(eventually([&] { return pool.json({"queue", daemon}).as_array().empty(); }));
}

TEST_CASE("a worker's pressure and its configured taints keep jobs off") {
  RackedPool pool;
  const std::string knobs = GENERATE("DISK_PRESSURE_THRESHOLD = 1e12", "TAINTS = gpu:NoSchedule");
  pool.start_worker({"--name", "n1", "--config", pool.files().write("worker.conf", knobs + "\n")});
  REQUIRE(eventually([&] { return !pool.json({"status"}).as_array().empty(); }));
  CHECK(pool.json({"why", pool.submit(kSleeper + "queue") + ".0"}).at("reason") == "placement");
  CHECK(pool.comes_to_run(pool.submit(kSleeper + "tolerations = gpu, disk-pressure\nqueue"), "n1"));
}

TEST_CASE("negotiate shows dismissals and objections") {
  const Scratch files;
  const std::string machines = files.write("m.ads", R"([Name = "n1"; Cpus = 1; Requirements = true;
      Taints = {[Key = "repair"; Effect = "NoExecute"]}])");
  const std::string jobs = files.write("j.ads", R"(
      [ClusterId = 1; ProcId = 0; Owner = "ana"; JobStatus = 2; RemoteHost = "n1"]
      [ClusterId = 2; ProcId = 0; Owner = "ana"; Requirements = true])");
  std::vector<std::string> words{"negotiate", "--machines", machines, "--jobs", jobs};
  CHECK_THAT(run_parley(words).out, Contains("DISMISSED") && Contains("OBJECTION"));
  words.emplace_back("--json");
  const boost::json::value plan = boost::json::parse(run_parley(words).out);
  CHECK(plan.at("dismissals").at(0).at("job") == "1.0");
  CHECK(plan.at("waiting").at(0).at("objections").at(0).at("machines") == 1);
  CHECK(plan.at("holds").as_array().empty());
}

}  // namespace
}  // namespace parley::testing
