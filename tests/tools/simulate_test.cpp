#include <random>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "accountant/ledger/ledger.h"
#include "tests/tools/browser.h"
#include "tests/tools/replayed.h"

namespace parley::testing {
namespace {

using Catch::Contains;

const std::string kPrefersVip = "Rank = TARGET.Vip =?= true\n";
const std::string kVip = "Vip = true\n";
const std::string kTwoGroups = "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 3\nGROUP_QUOTA_b = 1\n";

// Four jobs of 100 s for each.
std::string rival_jobs(std::string_view first, std::string_view second) {
  std::string jobs;
  for (int n = 1; n <= 8; ++n) jobs += past_job(n, n <= 4 ? first : second, 0, 100);
  return jobs;
}

TEST_CASE("a replay starts and ends each job when a server would") {
  struct Case {
    std::string name;
    std::string machines;
    std::string jobs;
    std::string schedule;
    std::string knobs;
    std::vector<std::string> words;
  };
  const std::string long_then_vip = past_job(1, "a", 0, 1000) + past_job(2, "b", 30, 10, kVip);
  const std::string early = "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = true\n";
  const auto retiring = [](int seconds) {
    return fmt::format("{}MaxJobRetirementTime = {}\n", kPrefersVip, seconds);
  };
  const std::vector<Case> cases{
      {"on arrival, or when room frees", static_slot("s"),
       past_job(1, "a", 7, 100) + past_job(2, "a", 8, 0) + past_job(3, "a", 9, 5),
       "7 107 completed;107 107 completed;107 112 completed;"},
      {"at a fixed interval",
       static_slot("s"),
       past_job(1, "a", 7, 100) + past_job(2, "a", 8, 5),
       "7 107 completed;127 132 completed;",
       "",
       {"--interval", "60"}},
      {"a job that fits nowhere holds up nobody", whole_machine(2),
       past_job(1, "a", 0, 10, "RequestCpus = 3\n") + past_job(2, "a", 5, 10, "RequestCpus = 2\n"),
       "null null never-started;5 15 completed;"},
      {"claims are dropped, and dynamic slots folded back",
       whole_machine(1) + static_slot("slot1_1@n",
                                      "Machine = \"n\"\nSlotID = 1\nDynamicSlot = true\nCpus = 3\n"
                                      "State = \"Claimed\"\nRemoteUser = \"x\"\n"),
       past_job(1, "a", 0, 10, "RequestCpus = 4\n") + past_job(2, "a", 0, 10),
       "0 10 completed;10 20 completed;"},
      {"a machine has its stated totals, though its dynamic slots are missing",
       whole_machine(0, "Memory = 0\nTotalSlotCpus = 4\nTotalSlotMemory = 8192\n"),
       past_job(1, "a", 0, 10, "RequestCpus = 4\nRequestMemory = 8192\n") + past_job(2, "a", 0, 10),
       "0 10 completed;10 20 completed;"},
      {"a victim runs again from its beginning", static_slot("s", kPrefersVip), long_then_vip,
       "40 1040 completed;30 40 completed;"},
      {"and so on a partitionable machine", whole_machine(1, kPrefersVip), long_then_vip,
       "40 1040 completed;30 40 completed;"},
      {"the timer finds that retirement is over", static_slot("s", retiring(150)), long_then_vip,
       "160 1160 completed;150 160 completed;"},
      {"a victim chosen early keeps its retirement", whole_machine(1, retiring(100)), long_then_vip,
       "110 1110 completed;100 110 completed;", early},
      {"and may finish within it", static_slot("s", retiring(5000)), long_then_vip,
       "0 1000 completed;1000 1010 completed;", early},
      {"a job is stopped at its MaxRuntime", static_slot("s"),
       past_job(1, "a", 0, 100, "MaxRuntime = 40\n") + past_job(2, "a", 0, 40, "MaxRuntime = 40\n"),
       "0 40 overran;40 80 completed;"},
      {"policy reads the simulated clock", static_slot("s", "Requirements = time() >= 600\n"),
       past_job(1, "a", 0, 10), "600 610 completed;"},
      {"past usage decides whose turn it is", static_slot("s"),
       past_job(1, "a", 0, 200'000) + past_job(2, "a", 1, 10) + past_job(3, "b", 2, 10),
       "0 200000 completed;200010 200020 completed;200000 200010 completed;"},
      {"a concurrency limit frees when its job ends", whole_machine(4),
       past_job(1, "a", 0, 10, "ConcurrencyLimits = \"db\"\n") +
           past_job(2, "a", 1, 10, "ConcurrencyLimits = \"db\"\n"),
       "0 10 completed;10 20 completed;", "DB_LIMIT = 1\n"},
  };
  for (const Case& one : cases) {
    INFO(one.name);
    CHECK(schedule_of(Replayed(one.machines, one.jobs, one.knobs).json(one.words)) == one.schedule);
  }
}

TEST_CASE("jobs of universes that take no slot are left out") {
  std::string jobs;
  for (const int universe : {7, 9, 12, 13}) {
    jobs += past_job(universe, "a", universe, 100, fmt::format("JobUniverse = {}\n", universe));
  }
  const Replayed pool(static_slot("s"), jobs);
  CHECK(schedule_of(pool.json()) == "13 113 completed;");
  CHECK_THAT(pool.run().err, Contains("3 jobs are left out: the scheduler, local and grid"));
}

TEST_CASE("a request that reads past usage is replayed as it was matched") {
  const std::string grows =
      "RequestMemory = ifThenElse(MemoryUsage =!= undefined, MemoryUsage, (ImageSize + 1023) / "
      "1024)\n"
      "MemoryUsage = (ResidentSetSize + 1023) / 1024\nResidentSetSize = 9000000\n"
      "ImageSize = 9500000\nExecutableSize = 2048\n";
  const std::vector<std::pair<std::string, int>> cases{
      {grows, 2},
      {grows + "NumJobStarts = 1\nMemoryProvisioned = 4096\n", 2},
      {grows + "NumJobStarts = 2\nMemoryProvisioned = 3000\n", 3000},
      {"RequestMemory = MemoryUsage\nMemoryUsage = 800\n", 800},
      {"RequestMemory = 100\nMemoryProvisioned = 128\n", 100}};
  for (const auto& [attributes, megabytes] : cases) {
    INFO(attributes);
    const std::string start = fmt::format("Requirements = TARGET.RequestMemory == {}\n", megabytes);
    const Replayed pool(static_slot("s", start), past_job(1, "a", 0, 10, attributes));
    CHECK(schedule_of(pool.json()) == "0 10 completed;");
  }
}

TEST_CASE("a replay ends though evictions never cease") {
  const auto endless = Replayed(static_slot("s", "Rank = time()\n"),
                                past_job(1, "a", 0, 500) + past_job(2, "b", 0, 500))
                           .json();
  CHECK(endless.at("unfinished").at("always-evicted") == 1);
}

TEST_CASE("a replay reports shares, waits and lost work") {
  const auto result = Replayed(whole_machine(4), rival_jobs("a.x", "b.y"), kTwoGroups).json();
  const std::vector<std::string> figures{
      "name",      "promised_share", "due_seconds", "delivered_share",
      "wait_mean", "wait_median",    "wait_max"};
  CHECK(fields_of(result.at("groups"), figures) ==
        "<none> 1 1100 0.5 87.5 0 300;a 0.75 400 0.25 25 0 100;b 0.25 400 0.25 150 100 300;");
  CHECK(fields_of(result.at("submitters"), {"promised_seconds", "due_seconds"}) ==
        "600 400;400 400;");
  CHECK(result.at("utilisation_while_waiting").to_number<double>() == Approx(7.0 / 12));

  const auto evicting = Replayed(static_slot("s", kPrefersVip),
                                 past_job(1, "a", 0, 100) + past_job(2, "b", 30, 10, kVip))
                            .json();
  CHECK(fields_of(evicting.at("submitters"), {"evictions", "lost_seconds", "wait_max"}) ==
        "1 30 10;0 0 0;");
}

TEST_CASE("a comparison says who gains and who loses") {
  const Replayed pool(whole_machine(4), rival_jobs("a.x", "b.y"), kTwoGroups);
  pool.scratch.write("new.conf", kTwoGroups + "GROUP_QUOTA_a = 2\nGROUP_QUOTA_b = 2\n");
  const auto result = pool.json({"--compare", "new.conf"});
  CHECK(fields_of(result.at("differences").at("groups"), {"name", "verdict"}) ==
        "b gains;a loses;");
  CHECK(result.at("compare").at("end") == 200);
  CHECK_THAT(pool.run({"--compare", "new.conf"}).out, Contains("2m 30s → 50 s"));
}

TEST_CASE("an SWF trace is replayed by its definition") {
  const std::string trace =
      "\xEF\xBB\xBF; Version: 2.2\r\n;  UnixStartTime: 1000\r\n\r\n"
      "1 0 5 100 4 -1 -1 2 -1 1048576 1 7 3 -1 -1 -1 -1 -1\r\n"      // 2 cores and 2 GB
      "1 0 5 60 4 -1 -1 2 -1 1048576 2 7 3 -1 -1 -1 -1 -1\r\n"       // a part of it
      "2\t1 -1 50.4 1 -1 3145728 -1 20 -1 0 8 4 -1 -1 -1 -1 -1\r\n"  // 3 GB used
      "3 2 -1 -1 -1 -1 -1 1 -1 -1 5 8 4 -1 -1 -1 -1 -1\r\n"
      "4 3 -1 10 64 -1 -1 -1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1";
  const Replayed pool(whole_machine(4), trace, "UID_DOMAIN = d\n");
  const auto result = pool.json({"--swf-group", "3=physics"});
  CHECK(fields_of(result.at("jobs"), {"job", "submitter", "start", "end", "machine"}) ==
        "1.0 physics.user7@d 1000 1100 slot1@n;2.0 group4.user8@d 1100 1120 slot1@n;"
        "4.0 unknown@d null null null;");
  CHECK_THAT(pool.run({"--swf-group", "3=physics"}).err, Contains("3=physics names no group"));
  const Outcome shown = pool.run();
  CHECK_THAT(shown.out, Contains("1 job never finished: fits-nowhere"));
  CHECK_THAT(shown.err, Contains("workload:7: warning: 1 job is left out"));
}

TEST_CASE("a malformed trace is refused with its line") {
  const std::string line = "1 0 -1 10 1 -1 -1 1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {line + "2 0 -1 10\n", "workload:2: a line of an SWF trace has 18 fields"},
      {line + "2 soon\n", "workload:2:3: field 2 is no number"},
      {"My trace\n; Version: 2\n" + line, "a comment begins with ';'"},
      {"My trace\n" + line, "a comment begins with ';'"},
      {line + line, "workload:2: job 1 is on line 1 too"},
      {"; UnixStartTime: May\n" + line, "workload:1: UnixStartTime"}};
  for (const auto& [trace, message] : cases) {
    const Outcome outcome = Replayed(static_slot("s"), trace).run();
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains(message));
  }
}

TEST_CASE("a ledger's finished jobs are replayed at the weight of their matches") {
  const Replayed pool(whole_machine(4), "");
  std::filesystem::remove(pool.scratch.path("workload"));
  {
    Warnings warnings;
    auto ledger = accountant::Ledger::open_or_create(pool.scratch.path("workload"));
    auto transaction = ledger.begin();
    const accountant::Eviction victim{"slot1_1@n", "1.0", "s", "a@d", "<none>", {}, 3, 20};
    transaction.record({.time = 50,
                        .matches = {{"1.0", "s", "slot1@n", "a@d", "<none>", 3},
                                    {"2.0", "s", "slot1@n", "b@d", "<none>", 2, {victim}}}},
                       {}, config::policy_from_text("", warnings));
    transaction.connection().execute(R"sql(
      INSERT INTO finished_jobs (time, job, schedd, owner, submitter, group_name, status, machine,
                                 command, submitted, starts, wall_seconds, cpu_seconds, memory_mb,
                                 cluster, changes)
      VALUES (900, '1.0', 's', 'a', 'a@d', '<none>', 'completed', '', '', 10, 2, 120, 0, 0, 1, ''),
             (900, '2.0', 's', 'b', 'b@d', '<none>', 'completed', '', '', 11, 1, 5, 0, 0, 2, ''))sql");
    transaction.commit();
  }
  CHECK(schedule_of(pool.json()) == "10 110 completed;110 115 completed;");
}

TEST_CASE("random replays overfill no machine, and repeat exactly") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  CAPTURE(seed);
  std::mt19937 dice(seed);
  const auto below = [&](unsigned bound) { return static_cast<int>(dice() % bound); };
  std::map<std::string, std::pair<int, int>> sizes;  // cores and seconds
  std::string jobs;
  for (int n = 1; n <= 80; ++n) {
    const auto [cpus, seconds] = sizes[fmt::format("{}.0", n)] = {1 + below(4), below(300)};
    jobs += past_job(n, fmt::format("{}.u{}", n % 2 == 0 ? "a" : "b", below(3)), below(2000),
                     seconds, fmt::format("RequestCpus = {}\n", cpus));
  }
  const std::string retirement = "MaxJobRetirementTime = 40\n";
  const Replayed pool(whole_machine(4, retirement, "m") + whole_machine(4, retirement), jobs,
                      kTwoGroups +
                          "GROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 4\nGROUP_ACCEPT_SURPLUS = true\n"
                          "GROUP_RECLAIM = true\nNEGOTIATOR_CONSIDER_EARLY_PREEMPTION = " +
                          (seed % 2 == 0 ? "true" : "false"));
  const auto result = pool.json();
  CHECK(result == pool.json());

  std::map<std::pair<std::string, std::int64_t>, int> changes;
  for (const boost::json::value& job : result.at("jobs").as_array()) {
    const auto [cpus, seconds] = sizes.at(std::string(job.at("job").as_string()));
    const std::string machine(job.at("machine").as_string());
    const std::int64_t start = job.at("start").as_int64();
    REQUIRE(start >= job.at("arrival").as_int64());
    REQUIRE(job.at("end") == start + seconds);
    changes[{machine, start}] += cpus;
    changes[{machine, start + seconds}] -= cpus;
  }
  int used = 0;
  for (const auto& [moment, change] : changes) REQUIRE((used += change) <= 4);
}

TEST_CASE("a report never replaces an input") {
  const Replayed pool(static_slot("s"), past_job(1, "a", 0, 1));
  CHECK_THAT(pool.run({"--report", "./workload"}).err, Contains("would overwrite an input"));
  CHECK(contents_of(pool.scratch.path("workload")) == past_job(1, "a", 0, 1));
}

TEST_CASE("the report draws its plots, and shows markup in names as text") {
  // A configuration refuses such a name, so this group is only a part of its submitter's.
  const std::string group = "<img/src=x>";
  const std::string user = "</script><script>alert(1)</script><!--";
  const std::string knobs = "UID_DOMAIN = d\nGROUP_NAMES = a\nGROUP_QUOTA_a = 3\n";
  const Replayed pool(whole_machine(4), rival_jobs("a." + user, group + ".y"),
                      knobs + "GROUP_ACCEPT_SURPLUS = true\n");
  pool.scratch.write("<b>.conf", knobs + "GROUP_ACCEPT_SURPLUS = true\nGROUP_QUOTA_a = 1\n");
  const Outcome outcome = pool.run({"--compare", "<b>.conf", "--report", "report.html"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);

  Browser browser;
  browser.open("file://" + pool.scratch.path("report.html"));
  CHECK(browser.evaluate("Object.keys(Chart.instances).length") == 9);
  CHECK(browser.texts("#groups-0 td.name") == std::vector<std::string>{"<none>", "a"});
  CHECK(browser.texts("#submitters-1 td.name") ==
        std::vector<std::string>{group + ".y@d", "a." + user + "@d"});
  CHECK(browser.evaluate("document.querySelectorAll('main img, main b, main script').length") == 0);
  browser.screenshot("simulation-wide");
  browser.set_screen(375);
  browser.wait_for("document.documentElement.scrollWidth <= 375");
  browser.screenshot("simulation-narrow");
  CHECK(browser.errors().empty());
}

}  // namespace
}  // namespace parley::testing
