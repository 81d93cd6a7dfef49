#include "tests/tools/replayed.h"

namespace parley::testing {
namespace {

// Each job's start and machine.
std::string places_of(const Replayed& pool) {
  return fields_of(pool.json().at("jobs"), {"start", "machine"});
}

// Jobs of cluster 1, which arrive `apart` seconds after one another.
std::string replicas(int count, int apart, std::string_view wish) {
  std::string jobs;
  for (int proc = 0; proc < count; ++proc) {
    jobs += past_job(1, "a", proc * apart, 100, fmt::format("{}\n", wish), proc);
  }
  return jobs;
}

const std::string kTwoHosts = whole_machine(4, {}, "m") + whole_machine(4, {}, "n");

TEST_CASE("a replay counts the jobs of earlier cycles in spread and anti-affinity") {
  CHECK(places_of({whole_machine(4, {}, "m") + whole_machine(1, {}, "n"),
                   replicas(4, 1, R"(Spread = { [ Key = "Machine" ] })"),
                   "NEGOTIATOR_PRE_JOB_RANK = Machine == \"m\"\n"}) ==
        "0 slot1@m;1 slot1@n;2 slot1@m;100 slot1@m;");
  CHECK(places_of({kTwoHosts, replicas(3, 1, R"(AntiAffinity = { [ Key = "Machine" ] })")}) ==
        "0 slot1@m;1 slot1@n;100 slot1@m;");
}

TEST_CASE("a replayed gang starts together") {
  const Replayed pool(whole_machine(3), past_job(2, "b", 0, 50) + replicas(3, 1, "GangSize = 3"));
  CHECK(fields_of(pool.json().at("jobs"), {"job", "start"}) == "1.0 50;2.0 0;1.1 50;1.2 50;");
}

TEST_CASE("a replayed job evicts a lower class, though no other rule could evict") {
  const std::string classes = "PRIORITY_CLASS_high = 10\nPRIORITY_CLASS_low = -10\n";
  const auto schedule = [&](std::string_view first, std::string_view second, const char* knobs) {
    return schedule_of(Replayed(whole_machine(1),
                                past_job(1, "a", 0, 100, first) + past_job(2, "b", 30, 10, second),
                                classes + knobs)
                           .json());
  };
  const std::string evicted = "40 140 completed;30 40 completed;";
  CHECK(schedule("", "PriorityClass = \"high\"\n", "") == evicted);
  CHECK(schedule("PriorityClass = \"low\"\n", "", "") == evicted);
  CHECK(schedule("", "", "DEFAULT_PRIORITY_CLASS = high\n") ==
        "0 100 completed;100 110 completed;");
}

TEST_CASE("a replayed job goes further afield when its delay is over") {
  CHECK(places_of({whole_machine(1, {}, "m") + whole_machine(1, {}, "n"),
                   replicas(2, 5, R"(PreferredMachines = "n")"), "LOCALITY_DELAYS = 0, 37\n"}) ==
        "0 slot1@n;42 slot1@m;");
}

TEST_CASE("a replayed job is evicted when its toleration runs out, and does not come back") {
  const auto fate = [](std::string_view since) {
    const std::string taint =
        fmt::format("Taints = [ Key = \"repair\"; Effect = \"NoExecute\"{} ]\n", since);
    const std::string job =
        replicas(1, 0, R"(Tolerations = [ Operator = "Exists"; Seconds = 35 ])");
    return fields_of(Replayed(whole_machine(1, taint), job).json().at("jobs"),
                     {"start", "end", "status", "reason", "evictions"});
  };
  CHECK(fate("; Since = 10") == "0 45 evicted placement 1;");
  CHECK(fate("") == "0 35 evicted placement 1;");
}

TEST_CASE("a daemon template becomes a job on each machine that welcomes it") {
  const std::string machines =
      kTwoHosts + whole_machine(4,
                                R"(Taints = { [ Key = "gpu"; Effect = "NoSchedule" ] })"
                                "\n",
                                "o");
  const std::string source = past_job(1, "a", 7, 100, "Daemon = true\n");
  CHECK(fields_of(Replayed(machines, source).json().at("jobs"),
                  {"job", "start", "end", "machine"}) == "1.1 7 107 slot1@m;1.2 7 107 slot1@n;");

  const std::string recorded = past_job(
      1, "a", 9, 5, "Daemon = true\nDaemonMachine = \"n\"\nRequirements = Machine == \"n\"\n", 1);
  CHECK(places_of({machines, source + recorded}) == "7 slot1@m;9 slot1@n;");

  const Replayed unwelcome(machines,
                           past_job(1, "a", 7, 100, "Daemon = true\nRequirements = false\n"));
  CHECK_THAT(unwelcome.run().err, Catch::Contains("1 job is left out: a daemon template"));
}

}  // namespace
}  // namespace parley::testing
