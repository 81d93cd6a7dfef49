#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "negotiator/rebalance.h"
#include "tests/negotiator/oracle/dice.h"
#include "tests/negotiator/oracle/filters.h"
#include "tests/negotiator/oracle/simulation.h"
#include "tests/negotiator/outcome.h"
#include "tests/negotiator/seeds.h"

namespace parley::negotiator::oracle {
namespace {

const Recipe kPlaced{.machines = 10, .clusters = 8, .placement = true};

const Job& job_called(const Pool& pool, const std::string& id, const std::string& schedd) {
  return *std::ranges::find_if(
      pool.jobs, [&](const Job& job) { return job.id.text() == id && job.id.schedd == schedd; });
}

// Checks the pools, and counts those in which each thing happened.
Counts survey_placement(std::uint64_t count, const Recipe& recipe) {
  Counts seen;
  for_random_pools(count, recipe, [&](const Pool& pool) {
    const Outcome outcome(pool);
    std::set<std::string> happened{"pool"};
    for (const auto& [rule, times] : outcome.rules) happened.insert("eviction by " + rule);
    for (const accountant::Match& match : outcome.cycle.matches) {
      const Asker job(pool, job_called(pool, match.job, match.schedd));
      const char* what = job.wishes.gang_size > 1      ? "gang"
                         : job.priority_class.critical ? "critical job"
                                                       : "job";
      happened.insert(fmt::format("{} {}", what, match.evictions.empty() ? "starts" : "evicts"));
    }
    for (const Waiting& waiting : outcome.waiting) {
      for (const Objection& objection : waiting.objections) happened.insert(objection.rule);
    }
    if (!outcome.dismissals.empty()) happened.insert("dismissal");
    for (const std::string& what : happened) ++seen[what];
  });
  return seen;
}

TEST_CASE("placed jobs get the naive plan, within every rule and bound") {
  Counts seen = survey_placement(400, kPlaced);
  CAPTURE(seen);
  for (const char* what :
       {"spread", "affinity", "anti-affinity", "taints", "locality", "class-quota", "gang",
        "dismissal", "gang starts", "gang evicts", "critical job starts", "critical job evicts",
        "eviction by class", "eviction by rank", "eviction by priority", "eviction by reclaim"}) {
    CAPTURE(what);
    CHECK(seen[what] >= seen["pool"] / 50);
  }
}

TEST_CASE("placed jobs get the naive plan where many machines score alike") {
  Counts seen = survey_placement(8, {.machines = 90, .clusters = 6, .placement = true});
  CHECK(seen["job starts"] > seen["pool"] / 4);
}

TEST_CASE("the order of the ads changes no placement") {
  for_random_pools(200, kPlaced, [](const Pool& pool) {
    const Pool other = shuffled(pool, pool.jobs.size());
    CHECK(difference(pool, pool.negotiate(), other, other.negotiate()) == kNoFault);
  });
}

TEST_CASE("the number of threads changes no placement") {
  // Smaller queues are not worth starting threads for.
  for_random_pools(3, {.machines = 60, .steady = true, .placement = true}, [](Pool pool) {
    const std::vector<Job> few = pool.jobs;
    for (int copy = 1; pool.jobs.size() <= 12000; ++copy) {
      for (Job job : few) {
        job.id.proc += 10000 * copy;
        if (!job.ad.find(classad::Name("RemoteHost"))) pool.jobs.push_back(job);
      }
    }
    CHECK(difference(pool, pool.negotiate(), pool, pool.negotiate({.threads = 3})) == kNoFault);
  });
}

TEST_CASE("an index that is kept up to date places as a snapshot does") {
  for_random_pools(60, kPlaced, [](Pool pool) {
    Index index(pool.policy);
    for (const Machine& machine : pool.machines) index.put(machine);
    for (const Job& job : pool.jobs) index.put(job);
    for (std::uint64_t cycle = 0; cycle < 5; ++cycle) {
      CAPTURE(cycle);
      const Plan kept = index.negotiate(pool.standings, pool.now);
      const Plan fresh = pool.negotiate();
      CHECK(difference(kept.cycle, fresh.cycle) == kNoFault);
      CHECK((kept.dismissals == fresh.dismissals));
      CHECK(kept.look_again_at.value_or(0) == fresh.look_again_at.value_or(0));
      const Pool other = random_pool(1000 * pool.jobs.size() + cycle, kPlaced);
      pool.now += 61;
      if (cycle == 2) index.set_policy(pool.policy = other.policy);
      if (cycle > 0) drift_towards(other, pool, index);
    }
  });
}

// Adds a job in each slot that is in use, and some that fit nowhere. All are of one new cluster.
Pool with_strangers(Pool pool, std::string_view wishes) {
  const Reader read(pool);
  pool.clusters = 500;
  pool.add_jobs(3, "zoe", fmt::format("Requirements = false; {}", wishes));
  const Job model = pool.jobs.back();
  for (const Machine& slot : pool.machines) {
    if (read.text("State", slot.ad) != "Claimed") continue;
    Job& job = pool.jobs.emplace_back(model);
    job.id.proc = std::ssize(pool.jobs);
    set(job.ad, "JobStatus", "2");
    set_text(job.ad, "RemoteHost", slot.name);
  }
  return pool;
}

TEST_CASE("jobs that ask for no placement are unaffected by its knobs and by those that do") {
  for_random_pools(200, {}, [](const Pool& pool) {
    Pool placed = with_strangers(pool, R"(
        Spread = {[Key = "Site"]}; AntiAffinity = {[Key = "Machine"]}; GangSize = 2;
        Affinity = {[Key = "Site"; Weight = 9; Selector = TARGET.Owner == "zoe"]}; Profile = "own")");
    placed.configure(
        pool.configuration +
        "PRIORITY_CLASS_high = 100\nCLASS_QUOTA_few = [Classes = \"high\"; Jobs = 1]\n"
        "PROFILE_NAMES = own\nPROFILE_RULES_own = least-allocated\nLOCALITY_DELAYS = 0 60\n");
    CHECK(difference(placed.negotiate().cycle, with_strangers(pool, "").negotiate().cycle) ==
          kNoFault);
  });
}

// Clusters that are spread by rack, and that run wherever chance put them.
Simulation lopsided_pool(std::uint64_t seed) {
  Dice dice(seed);
  Simulation simulation{Pool("GROUP_NAMES = a, b\nGROUP_ACCEPT_SURPLUS = true")};
  Pool& pool = simulation.pool();
  std::vector<std::string> cores;
  for (int left = dice.between(3, 8); left > 0; --left) {
    const int cpus = dice.between(2, 12);
    pool.add_partitionable(
        1, fmt::format("Cpus = {}; Memory = 65536; Rack = {}", cpus, dice.between(1, 4)));
    cores.insert(cores.end(), cpus, pool.machines.back().name);
  }
  for (int left = dice.between(1, 3); left > 0 && !cores.empty(); --left) {
    const std::string owner = dice.expand("<<a.ana,b.bo>>");
    const int count = dice.between(1, std::min(12, static_cast<int>(cores.size())));
    pool.add_jobs(count, owner, dice.expand(R"(Spread = {[Key = "Rack"; MaxSkew = <<1,1,2>>]};
        DisruptionBudget = <<0,1,2,99,99,99>>; Requirements = TARGET.Rack != <<0,0,1>>)"));
    for (int proc = 0; proc < count; ++proc) {
      const auto core = cores.begin() + dice.between(0, static_cast<int>(cores.size() - 1) / 2);
      simulation.start({fmt::format("{}.{}", pool.clusters, proc), "", *core, at_domain(owner)});
      cores.erase(core);
    }
  }
  return simulation;
}

// By cluster.
std::map<std::int64_t, int> skews_in(const Pool& pool) {
  const Reader read(pool);
  const std::vector<Slot> slots = read_slots(pool);
  const Guests guests = read_guests(pool, slots);
  std::map<std::int64_t, int> skews;
  for (const Guest& guest : guests) {
    std::set<int> counts;
    const Outlook outlook{pool, read, slots, guests, guest};
    for (const auto& [rack, count] : outlook.spread_counts(guest.wishes.spread[0]))
      counts.insert(count);
    skews[guest.job->id.cluster] = counts.empty() ? 0 : *counts.rbegin() - *counts.begin();
  }
  return skews;
}

void check_caps(const Pool& pool, const Rebalancing& result, const RebalanceOptions& caps) {
  std::map<std::string, std::size_t> by_machine;
  std::map<config::GroupId, std::size_t> by_group;
  std::map<std::pair<std::int64_t, std::string_view>, std::int32_t> by_cluster;
  std::set<JobId> gone;
  for (const Dismissal& one : result.dismissals) {
    const Asker job(pool, job_called(pool, one.job, one.schedd));
    CHECK(gone.insert(job.job->id).second);
    CHECK((!job.priority_class.critical && job.wishes.gang_size == 1));
    CHECK(++by_machine[one.slot.substr(one.slot.find('@'))] <= caps.most_per_machine.value_or(999));
    CHECK(++by_group[job.group] <= caps.most_per_group.value_or(999));
    CHECK(++by_cluster[{job.job->id.cluster, job.job->id.schedd}] <=
          job.wishes.disruption_budget.value_or(999));
  }
  CHECK(gone.size() <= caps.most.value_or(999));
}

RebalanceOptions random_caps(std::uint64_t seed) {
  Dice dice(seed + 1);
  const auto cap = [&]() -> std::optional<std::size_t> {
    return dice.chance(25) ? std::optional(dice.between(0, 3)) : std::nullopt;
  };
  return {cap(), cap(), cap(), dice.chance(50)};
}

TEST_CASE("after rebalancing, the evicted jobs start again and no skew is worse") {
  int improved = 0;
  for_each_seed(200, [&](std::uint64_t seed) {
    Simulation simulation = lopsided_pool(seed);
    const Pool before = simulation.pool();
    const RebalanceOptions caps = random_caps(seed);
    const Rebalancing result =
        rebalance({before.machines, before.jobs}, before.policy, before.now, caps);
    check_caps(before, result, caps);

    for (const Dismissal& one : result.dismissals) simulation.dismiss(one);
    const Plan plan = simulation.pool().negotiate();
    // No room is kept for them, so one cluster may take what another was to have.
    if (before.clusters == 1) CHECK(plan.cycle.matches.size() == result.dismissals.size());
    for (const accountant::Match& match : plan.cycle.matches) simulation.start(match);
    const std::map<std::int64_t, int> were = skews_in(before);
    for (const auto& [cluster, skew] : skews_in(simulation.pool())) {
      CHECK(skew <= were.at(cluster));
      improved += skew < were.at(cluster);
    }
  });
  CHECK(improved > 0);
}

TEST_CASE("rebalancing any pool keeps to its caps, whatever the order of the ads") {
  std::size_t moves = 0;
  for_random_pools(200, {.machines = 24, .clusters = 2, .placement = true}, [&](const Pool& pool) {
    const RebalanceOptions caps = random_caps(pool.jobs.size());
    const Rebalancing result = rebalance({pool.machines, pool.jobs}, pool.policy, pool.now, caps);
    check_caps(pool, result, caps);
    for (const Imbalance& imbalance : result.imbalances) {
      const auto skew = [&](std::int32_t Imbalance::Domain::*count) {
        const auto [least, most] = std::ranges::minmax(imbalance.domains, {}, count);
        return most.*count - least.*count;
      };
      CHECK(skew(&Imbalance::Domain::after) <= skew(&Imbalance::Domain::before));
    }
    const Pool other = shuffled(pool, pool.jobs.size());
    CHECK((rebalance({other.machines, other.jobs}, pool.policy, pool.now, caps).dismissals ==
           result.dismissals));
    moves += result.dismissals.size();
  });
  CHECK(moves > 0);
}

}  // namespace
}  // namespace parley::negotiator::oracle
