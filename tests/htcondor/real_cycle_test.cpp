#include <map>
#include <thread>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "classad/support/text.h"
#include "tests/htcondor/real_pool.h"
#include "tests/tools/live_pool.h"

// `parley negotiate --pool` among HTCondor's own daemons.
namespace parley::testing {
namespace {

constexpr int kLong = 600;  // seconds; such a job outlasts its test
constexpr const char* kOnStatic =
    "requirements = PartitionableSlot =!= true && DynamicSlot =!= true\n";
constexpr const char* kOnPartitionable = "requirements = SlotID == 5\n";

std::string in_group(const std::string& group) {
  return fmt::format("accounting_group = {}\naccounting_group_user = u\n", group);
}

class NegotiatedPool : public RealPool {
 public:
  using RealPool::RealPool;

  boost::json::value cycle(const std::string& option = "--stats") const {
    const Outcome outcome =
        run_parley({"negotiate", "--pool", address(), "--token", token_file(), "--config",
                    config_file(), "--db", ledger_.path("pool.db"), "--json", option});
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return boost::json::parse(outcome.out);
  }

  // Returns once the schedds offer that many jobs.
  void await_requests(std::int64_t count) const {
    REQUIRE(eventually([&] {
      const boost::json::value report = cycle("--dry-run");
      std::int64_t offered = 0;
      for (const auto& schedd : report.at("schedds").as_array())
        offered += schedd.at("jobs").as_int64();
      return offered == count;
    }));
  }

  bool cycle_until(const std::function<bool()>& condition) const {
    return eventually([&] {
      cycle();
      std::this_thread::sleep_for(std::chrono::seconds(1));
      return condition();
    });
  }

  // By the collector.
  std::size_t cores_of(const std::string& group) const {
    std::size_t cores = 0;
    for (const std::string& line :
         lines({"condor_status", "-af", "Cpus", "-constraint",
                fmt::format(R"(Activity == "Busy" && AccountingGroup == "{}.u@example.org")",
                            group)})) {
      cores += std::stoul(line);
    }
    return cores;
  }

 private:
  Scratch ledger_;
};

}  // namespace

TEST_CASE("jobs of two schedds run to completion on static and partitionable slots") {
  const NegotiatedPool pool;
  const std::string log = "log = events.log\n";
  for (const char* schedd : {"one", "two"}) {
    pool.submit(schedd, 3, 1, log + kOnStatic);
    pool.submit(schedd, 3, 1, log + kOnPartitionable);
  }
  CHECK(pool.cycle_until([&] { return pool.jobs() == 0; }));
  const std::string events = contents_of(pool.files().path("work/events.log"));
  const auto is_success = [](std::string_view line) { return line.ends_with("(return value 0)"); };
  CHECK(std::ranges::count_if(split_list(events, "\n"), is_success) == 12);
}

TEST_CASE("groups get their quotas of a partitionable slot, though a schedd could carve it all") {
  const bool has_policy = GENERATE(false, true);
  const NegotiatedPool pool(
      fmt::format("GROUP_NAMES = a, b\nGROUP_QUOTA_a = 2\nGROUP_QUOTA_b = "
                  "1\nSLOT_TYPE_2_CONSUMPTION_POLICY = {}\n",
                  has_policy));
  const std::string cluster = pool.submit("one", 9, kLong, in_group("a") + kOnPartitionable);
  pool.submit("two", 9, kLong, in_group("b") + kOnPartitionable);
  pool.await_requests(18);

  CHECK(pool.cycle().at("deferred") == (has_policy ? 0 : 1));
  CHECK(pool.cycle_until([&] { return pool.cores_of("a") >= 2 && pool.cores_of("b") >= 1; }));
  CHECK(pool.cycle().at("matches").as_array().empty());
  CHECK(pool.slots("DynamicSlot") == 3);
  CHECK_THAT(
      pool.run({"condor_q", "-better-analyze", "-name", pool.schedd_name("one"), cluster + ".8"})
          .out,
      Catch::Contains("group a has reached its quota"));
}

TEST_CASE("leftovers go to jobs of mixed widths up to the quota, unless the knob forbids them") {
  const bool leftovers = GENERATE(true, false);
  const NegotiatedPool pool(fmt::format(
      "GROUP_NAMES = a\nGROUP_QUOTA_a = 3\nCLAIM_PARTITIONABLE_LEFTOVERS = {}\n", leftovers));
  pool.submit("one", 2, kLong, in_group("a") + kOnPartitionable);
  pool.submit("one", 2, kLong, in_group("a") + kOnPartitionable + "request_cpus = 2");
  pool.submit("one", 2, kLong, in_group("a") + kOnPartitionable);
  pool.await_requests(6);
  CHECK(pool.cycle().at("matches").as_array().size() == (leftovers ? 2 : 1));
  CHECK(pool.cycle_until([&] { return pool.cores_of("a") >= 3; }));
  CHECK(pool.cycle().at("matches").as_array().empty());
  CHECK(pool.slots("DynamicSlot") == 3);
  CHECK(pool.cores_of("a") == 3);
}

TEST_CASE("a first cycle starts from condor_negotiator's priorities") {
  const Scratch spool;
  const std::string log = spool.write("Accountantnew.log", R"(101 Customer.a.u@example.org * *
103 Customer.a.u@example.org PriorityFactor 3000.0
101 Customer.b.u@example.org * *
103 Customer.b.u@example.org PriorityFactor 1000.0
)");
  const NegotiatedPool pool("ACCOUNTANT_DATABASE_FILE = " + log + "\n");
  pool.submit("one", 8, kLong, in_group("a") + kOnStatic);
  pool.submit("one", 8, kLong, in_group("b") + kOnStatic);
  pool.await_requests(16);
  CHECK(pool.cycle_until([&] { return pool.cores_of("a") == 1 && pool.cores_of("b") == 3; }));
}

TEST_CASE("condor_q says why a job waits") {
  const NegotiatedPool pool("MATLAB_LIMIT = 1\n");
  const std::map<std::string, std::string> reasons = {
      {"+GangSize = 2", "GangSize cannot be honoured in an HTCondor pool"},
      {"concurrency_limits = matlab", "concurrency limit matlab reached (concurrency-limit)"},
      {"request_cpus = 5", "no machine would take it, even when empty (fits-nowhere)"}};
  std::map<std::string, std::string> clusters;
  for (const auto& each : reasons) clusters[each.first] = pool.submit("one", 3, kLong, each.first);
  pool.await_requests(9);
  CHECK(pool.cycle().at("matches").as_array().size() == 1);
  for (const auto& [commands, reason] : reasons) {
    const std::string job = clusters[commands] + ".2";
    CHECK_THAT(pool.run({"condor_q", "-better-analyze", "-name", pool.schedd_name("one"), job}).out,
               Catch::Contains(reason));
  }
}

TEST_CASE("no victim loses its retirement time") {
  const NegotiatedPool pool(
      "RANK = TARGET.Vip ?: 0\nMAXJOBRETIREMENTTIME = 3600\nALLOW_PSLOT_PREEMPTION = true\n"
      "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = true\n");
  pool.submit("one", 8, kLong, in_group("a"));
  REQUIRE(pool.cycle_until([&] { return pool.cores_of("a") == 8; }));
  pool.submit("two", 1, kLong, in_group("b") + "+Vip = 1\nrequest_cpus = 2");
  pool.submit("two", 1, kLong, in_group("b") + kOnStatic + "+Vip = 1");
  pool.await_requests(2);
  const boost::json::value report = pool.cycle();
  CHECK(report.at("evictions").as_array().size() == 1);
  CHECK(report.at("deferred") == 1);
  CHECK(eventually([&] { return pool.slots(R"(Activity == "Retiring")") == 1; }));
  CHECK(pool.cycle().at("matches").as_array().empty());
  CHECK(pool.jobs("JobStatus == 2") == 8);
}

TEST_CASE("a job of the parallel universe gets its slots") {
  const NegotiatedPool pool(fmt::format(
      "DedicatedScheduler = \"DedicatedScheduler@{}\"\nSTARTD_ATTRS = DedicatedScheduler\n",
      RealPool::schedd_name("one")));
  pool.submit("one", 1, kLong, std::string(kOnStatic) + "universe = parallel\nmachine_count = 3");
  CHECK(pool.cycle_until([&] { return pool.slots(R"(Activity == "Busy")") == 3; }));
  CHECK(pool.jobs("JobStatus == 2") == 1);
}

TEST_CASE("a lent quota comes back") {
  const NegotiatedPool pool(
      "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 2\nGROUP_QUOTA_b = 6\nGROUP_ACCEPT_SURPLUS = "
      "true\nGROUP_RECLAIM = true\n");
  pool.submit("one", 12, kLong, in_group("a"));
  REQUIRE(pool.cycle_until([&] { return pool.cores_of("a") == 8; }));

  // These take static slots, two dynamic slots at once, and one dynamic slot as it is.
  pool.submit("two", 1, kLong, in_group("b") + "request_cpus = 2");
  pool.submit("two", 1, kLong, in_group("b") + kOnPartitionable);
  pool.submit("two", 9, kLong, in_group("b") + kOnStatic);
  pool.await_requests(4 + 11);
  CHECK(pool.cycle().at("evictions").as_array().size() == 6);
  CHECK(eventually([&] { return pool.cores_of("b") == 6 && pool.cores_of("a") == 2; }));
  CHECK(pool.cycle().at("matches").as_array().empty());
}

TEST_CASE("a machine's rank evicts, and a concurrency limit holds") {
  const NegotiatedPool pool("RANK = TARGET.Vip ?: 0\nMATLAB_LIMIT = 2\n");
  pool.submit("one", 8, kLong, in_group("a"));
  REQUIRE(pool.cycle_until([&] { return pool.cores_of("a") == 8; }));
  pool.submit("two", 5, kLong, in_group("b") + "+Vip = 1\nconcurrency_limits = matlab");
  pool.await_requests(5);
  CHECK(pool.cycle().at_pointer("/evictions/1/rule") == "rank");
  CHECK(eventually([&] { return pool.cores_of("b") == 2; }));
  CHECK(pool.cycle().at_pointer("/limits/0/used").to_number<double>() == 2);
}

TEST_CASE("a claim is reused for the next job, with no cycle") {
  const NegotiatedPool pool("GROUP_NAMES = a\nGROUP_QUOTA_a = 1\n");
  pool.submit("one", 3, 0, in_group("a") + kOnPartitionable);
  pool.await_requests(3);
  CHECK(pool.cycle().at("matches").as_array().size() == 1);
  CHECK(eventually([&] { return pool.jobs() == 0; }));
}

TEST_CASE("a schedd flocks only for a submitter whose jobs are left waiting") {
  // The other pool is this one under another name.
  const NegotiatedPool pool("FLOCK_TO = localhost:$(POOL_PORT)\n");
  pool.submit("one", 4, kLong, in_group("a") + kOnStatic);
  pool.submit("one", 4, kLong, in_group("b") + "requirements = false");
  pool.await_requests(8);
  CHECK(pool.cycle().at("matches").as_array().size() == 4);
  const std::string log = pool.log("SchedLog");
  CHECK_THAT(log, Catch::Contains("Increasing flock level for b.u"));
  CHECK_THAT(log, !Catch::Contains("Increasing flock level for a.u"));
}

TEST_CASE("a stopped schedd does not keep the other's jobs from running") {
  const NegotiatedPool pool("NEGOTIATOR_TIMEOUT = 600\nNEGOTIATOR_SCHEDD_PATIENCE = 1\n");
  pool.submit("one", 2, kLong, in_group("a"));
  pool.submit("two", 2, kLong, in_group("b"));
  pool.await_requests(4);
  pool.signal("SCHEDD", SIGSTOP);
  const boost::json::value report = pool.cycle();
  CHECK(eventually([&] { return pool.cores_of("b") == 2; }));
  pool.signal("SCHEDD", SIGCONT);
  CHECK(report.at_pointer("/schedds/0/outcome") == "late");
  CHECK(pool.cycle_until([&] { return pool.cores_of("a") == 2; }));
}

}  // namespace parley::testing
