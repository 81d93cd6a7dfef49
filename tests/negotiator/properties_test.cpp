#include <algorithm>

#include "tests/negotiator/oracle/simulation.h"
#include "tests/negotiator/outcome.h"
#include "tests/negotiator/seeds.h"

namespace parley::negotiator::oracle {
namespace {

// Checks the pools, and counts those in which each thing happened.
Counts survey(std::uint64_t count, const Recipe& recipe) {
  Counts seen;
  for_random_pools(count, recipe, [&](const Pool& pool) {
    const Outcome outcome(pool);
    const auto several = [](const accountant::Match& match) { return match.evictions.size() > 1; };
    const auto& matches = outcome.cycle.matches;
    Counts happened = outcome.rules;
    happened["pool"] = 1;
    happened["match"] = !matches.empty();
    happened["several victims"] = std::any_of(matches.begin(), matches.end(), several);
    for (const Waiting& waiting : outcome.waiting)
      ++happened[std::string(to_string(waiting.reason))];
    for (const auto& [what, times] : happened) seen[what] += times > 0;
  });
  return seen;
}

void check_same_plan(const Pool& pool, const std::vector<Options>& ways) {
  const Plan plan = pool.negotiate();
  for (const Options& how : ways) {
    CAPTURE(how.threads, to_string(how.instructions));
    const Plan other = pool.negotiate(how);
    CHECK(difference(pool, plan, pool, other) == kNoFault);
    CHECK((other.warnings == plan.warnings));
  }
}

// Draws random numbers on both sides of the match.
Pool with_random(Pool pool) {
  for (Machine& machine : pool.machines) set(machine.ad, "Start", "random(4) > 0");
  for (Job& job : pool.jobs) set(job.ad, "Rank", "random(100) + TARGET.Cpus");
  return pool;
}

TEST_CASE("small pools get the naive plan, within every bound") {
  Counts seen = survey(600, {});
  CAPTURE(seen);
  CHECK(seen["match"] > seen["pool"] * 3 / 4);
  for (const char* what :
       {"rank", "priority", "reclaim", "several victims", "fits-nowhere", "busy", "fair-share",
        "group-quota", "wider-than-quota", "ceiling", "concurrency-limit"}) {
    CAPTURE(what);
    CHECK(seen[what] >= seen["pool"] / 50);
  }
}

TEST_CASE("pools of several hundred slots get the naive plan") {
  Counts seen = survey(8, {.machines = 200, .clusters = 12, .jobs_per_cluster = 16});
  CHECK(seen["match"] > seen["pool"] / 2);
}

TEST_CASE("pools of more than 4,096 slots get the naive plan") {
  Counts seen = survey(2, {.machines = 8400, .clusters = 5, .jobs_per_cluster = 3});
  CHECK(seen["match"] > 0);
}

TEST_CASE("a search reaches the few slots that lie beyond the first 4,096") {
  Pool pool("NEGOTIATOR_PRE_JOB_RANK = 0");
  pool.add_slots(4095).add_partitionable(2, "Cpus = 4; Memory = 8192").add_slots(200);
  pool.add_slots(1, "Cpus = 2").add_jobs(7, "ana", "RequestCpus = 2");
  CHECK(Outcome(pool).started == Counts{{"ana", 5}});
}

TEST_CASE("the order of the ads changes nothing") {
  for_random_pools(200, {}, [](const Pool& plain) {
    for (const Pool& pool : {plain, with_random(plain)}) {
      const Pool other = shuffled(pool, pool.jobs.size());
      CHECK(difference(pool, pool.negotiate(), other, other.negotiate()) == kNoFault);
    }
  });
}

TEST_CASE("an index that is kept up to date gives the plan of a snapshot") {
  for_random_pools(60, {}, [](const Pool& first) {
    Pool pool = first;
    // These are read again as time passes.
    pool.add_slots(2, "SlotWeight = 1 + time() % 3");
    pool.add_claimed(2, "ana", "MaxJobRetirementTime = 100; JobStart = 1800000000; Rank = 1");
    pool.add_jobs(3, "ana", "JobPrio = (CurrentTime + ProcId) % 3; RequestCpus = 1 + time() % 2");
    Index index(pool.policy);
    for (const Machine& machine : pool.machines) index.put(machine);
    for (const Job& job : pool.jobs) index.put(job);

    for (std::uint64_t cycle = 0; cycle < 5; ++cycle) {
      CAPTURE(cycle);
      CHECK(difference(index.negotiate(pool.standings, pool.now).cycle, pool.negotiate().cycle) ==
            kNoFault);
      const Pool other = random_pool(1000 * pool.jobs.size() + cycle);
      pool.now += 61;
      if (cycle == 2) index.set_policy(pool.policy = other.policy);
      if (cycle == 0) continue;
      drift_towards(other, pool, index);
    }
  });
}

TEST_CASE("every instruction set gives the same plan") {
  std::vector<Options> ways;
  for (const InstructionSet set : available_instruction_sets())
    ways.push_back({.instructions = set});
  for_random_pools(15, {.machines = 150, .clusters = 20, .jobs_per_cluster = 20},
                   [&](const Pool& pool) { check_same_plan(pool, ways); });
}

TEST_CASE("any number of threads gives the same plan") {
  // Smaller pools are not worth starting threads for.
  for_random_pools(1, {.machines = 17000, .clusters = 16, .steady = true}, [](Pool pool) {
    const std::vector<Job> few = pool.jobs;
    for (int copy = 1; pool.jobs.size() <= 8192; ++copy) {
      for (Job job : few) {
        job.id.proc += 100 * copy;
        pool.jobs.push_back(job);
      }
    }
    REQUIRE(pool.machines.size() > 8192);
    check_same_plan(pool, {{.threads = 2}, {.threads = 3}, {.threads = 8}});
  });
}

TEST_CASE("carving never changes the pool size") {
  const std::string mode =
      GENERATE("", "NEGOTIATOR_USE_SLOT_WEIGHTS = false", "CHARGE_DOMINANT_RESOURCE = true",
               "SLOT_WEIGHT = max({Cpus, Memory / 2048})");
  CAPTURE(mode);
  const Recipe recipe{.knobs =
                          "NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT =\n"
                          "NEGOTIATOR_USE_SLOT_WEIGHTS = true\n"
                          "CHARGE_DOMINANT_RESOURCE = false\n" +
                          mode};
  for_random_pools(50, recipe, [](const Pool& pool) {
    const accountant::Cycle cycle = pool.negotiate().cycle;
    Simulation simulation(pool);
    for (const accountant::Match& match : cycle.matches) simulation.start(match);
    CHECK(simulation.pool().negotiate().cycle.groups[0].quota == Approx(cycle.groups[0].quota));
  });
}

TEST_CASE("with jobs and priorities frozen, evictions stop and none is needless") {
  constexpr int kMostCycles = 30;
  // A pool size that depends on the slots' states would move the quotas from cycle to cycle.
  const Recipe recipe{.steady = true, .knobs = "NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT ="};
  int later_matches = 0;
  for_random_pools(200, recipe, [&](const Pool& pool) {
    Simulation simulation(pool);
    int cycle = 0;
    for (; cycle < kMostCycles; ++cycle) {
      CAPTURE(cycle);
      const Outcome outcome(simulation.pool());
      if (outcome.cycle.matches.empty()) break;
      CHECK(needless_eviction(simulation.pool(), outcome.cycle) == kNoFault);
      for (const accountant::Match& match : outcome.cycle.matches) simulation.start(match);
      later_matches += cycle > 0;
    }
    CHECK(cycle < kMostCycles);
  });
  CHECK(later_matches > 0);
}

TEST_CASE("three equal users on ten slots seldom evict each other") {
  const std::string requirements = GENERATE("true", "RemoteUserPrio > SubmitterUserPrio * 1.2");
  const int head_start = GENERATE(0, 10);
  CAPTURE(requirements, head_start);
  Pool pool("PREEMPTION_REQUIREMENTS = " + requirements);
  pool.add_claimed(head_start, "ana").add_slots(10 - head_start);
  for (const char* user : {"ana", "bo", "cy"}) pool.add_jobs(11, user);

  Simulation simulation(pool);
  std::size_t evictions = 0;
  accountant::Cycle cycle;
  for (int minute = 0; minute < 600; ++minute) {
    cycle = simulation.pool().negotiate().cycle;
    for (const accountant::Match& match : cycle.matches) {
      simulation.start(match);
      evictions += match.evictions.size();
    }
    simulation.pass_time(cycle, 60);
  }
  CHECK(evictions <= 15);
  REQUIRE(cycle.submitters.size() == 3);
  for (const accountant::SubmitterShare& user : cycle.submitters) CHECK(user.usage >= 3);
}

}  // namespace
}  // namespace parley::negotiator::oracle
