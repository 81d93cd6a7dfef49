#include <algorithm>
#include <map>
#include <utility>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "negotiator/index.h"
#include "tests/negotiator/oracle/checks.h"
#include "tests/negotiator/oracle/dice.h"
#include "tests/negotiator/oracle/simulation.h"
#include "tests/negotiator/seeds.h"

namespace parley::negotiator::oracle {
namespace {

constexpr std::int64_t kSweepSeconds = 600;

// Tells an index what has changed in a pool, and checks each of its plans against a fresh one.
class Mirror {
 public:
  explicit Mirror(Pool first) : pool(std::move(first)), index_(pool.policy) {
    index_.set_sweep_interval(kSweepSeconds);
  }

  void set_policy(const config::Policy& policy) { index_.set_policy(pool.policy = policy); }

  Plan cycle(bool explain = false) {
    ++pool.now;
    tell(pool.machines, machines_, &Machine::name,
         [&](const std::string& name) { index_.remove_machine(name); });
    tell(pool.jobs, jobs_, &Job::id, [&](const JobId& id) { index_.remove_job(id); });
    index_.set_commitments(promised_);

    const Options how{.explain = explain};
    Plan plan = index_.negotiate(pool.standings, pool.now, how);
    const Plan fresh = negotiate({pool.machines, pool.jobs, promised_}, pool.policy, pool.standings,
                                 pool.now, how);
    REQUIRE(difference(plan.cycle, fresh.cycle) == kNoFault);
    REQUIRE((plan.holds == fresh.holds));
    REQUIRE((plan.dismissals == fresh.dismissals));
    REQUIRE((plan.look_again_at == fresh.look_again_at));
    REQUIRE((reasons(plan, [&](std::size_t place) { return index_.job(place).id; }) ==
             reasons(fresh, [&](std::size_t place) { return pool.jobs[place].id; })));
    promised_.holds = plan.holds;
    return plan;
  }

  // Gives the jobs time to fall asleep, and returns how many have.
  std::size_t settle() {
    cycle();
    cycle();
    return cycle().work.sleeping_jobs;
  }

  Pool pool;

 private:
  template <typename Record, typename Key, typename Remove>
  void tell(const std::vector<Record>& records, std::map<Key, classad::Ad>& told, Key Record::*key,
            Remove remove) {
    std::map<Key, classad::Ad> before = std::exchange(told, {});
    for (const Record& record : records) {
      const auto known = before.extract(record.*key);
      if (!known || !(known.mapped() == record.ad)) index_.put(record);
      told.emplace(record.*key, record.ad);
    }
    for (const auto& [gone, ad] : before) remove(gone);
  }

  template <typename IdAt>
  static std::map<JobId, Reason> reasons(const Plan& plan, IdAt id_at) {
    std::map<JobId, Reason> found;
    for (const Waiting& waiting : plan.waiting) {
      for (const std::size_t place : waiting.jobs) found.emplace(id_at(place), waiting.reason);
    }
    return found;
  }

  Index index_;
  Commitments promised_;
  std::map<std::string, classad::Ad> machines_;
  std::map<JobId, classad::Ad> jobs_;
};

// Machine 0 has two of its eight cores free, and slots 1 and 2 have three each. Slot 3 is static.
Pool busy_pool(std::string_view knobs = {}) {
  Pool pool(knobs);
  pool.add_partitionable(1, R"(Cpus = 2; Memory = 9000; Arch = "X86_64"; LoadAvg = 0.5)");
  pool.add_dynamic(2, "bo", "Cpus = 3").add_claimed(1, "bo");
  return pool;
}

void carve_a_core(Pool& pool) {
  set(pool.machines[0].ad, "Cpus", "1");
  set(pool.machines[1].ad, "Cpus", "4");
}

void end_a_job(Pool& pool) {
  set(pool.machines[0].ad, "Cpus", "5");
  set(pool.machines[0].ad, "Memory", "11048");
  pool.machines.erase(pool.machines.begin() + 1);
}

TEST_CASE("an event wakes only the jobs that it could help") {
  struct Event {
    const char* name;
    void (*happen)(Pool&);
    bool helps_misfits;
    bool helps_with_room;
  };
  const Event event = GENERATE(values<Event>({
      {"nothing", [](Pool&) {}, false, false},
      {"time passes", [](Pool& pool) { pool.now += 100; }, false, false},
      {"a new load average", [](Pool& pool) { set(pool.machines[0].ad, "LoadAvg", "7"); }, false,
       false},
      {"a new priority", [](Pool& pool) { pool.standing("ana").factor = 3; }, false, false},
      {"a job runs",
       [](Pool& pool) { pool.add_jobs(1, "bo", R"(JobStatus = 2; RemoteHost = "x")"); }, false,
       false},
      {"a carve", carve_a_core, false, false},
      {"a machine leaves", [](Pool& pool) { pool.machines.pop_back(); }, false, false},
      {"a job ends", end_a_job, false, true},
      {"a static slot is freed",
       [](Pool& pool) { set_text(pool.machines[3].ad, "State", "Unclaimed"); }, false, true},
      {"a claim may be outranked", [](Pool& pool) { set(pool.machines[1].ad, "Rank", "1"); }, false,
       true},
      {"a machine joins", [](Pool& pool) { pool.add_slots(1); }, true, true},
      {"a machine grows", [](Pool& pool) { set(pool.machines[0].ad, "Cpus", "3"); }, true, true},
      {"a change in what was read",
       [](Pool& pool) { set_text(pool.machines[0].ad, "Arch", "ARM"); }, true, true},
      {"a new attribute", [](Pool& pool) { set(pool.machines[0].ad, "HasFpga", "true"); }, true,
       true},
      {"the sweep", [](Pool& pool) { pool.now += kSweepSeconds; }, true, true},
  }));
  const bool misfits = GENERATE(true, false);
  CAPTURE(event.name, misfits);

  Mirror mirror(busy_pool());
  mirror.pool.add_jobs(5, "ana",
                       misfits ? R"(Requirements = TARGET.Arch == "ARM" || TARGET.HasFpga)"
                               : R"(RequestCpus = 3; Requirements = TARGET.Arch == "X86_64")");
  REQUIRE(mirror.settle() == 5);
  event.happen(mirror.pool);
  const bool searched = mirror.cycle().work.searches > 0;
  CHECK(searched == (misfits ? event.helps_misfits : event.helps_with_room));
}

TEST_CASE("sleepers of many shapes are one shape to a cycle, and sleep through a submission") {
  Mirror mirror(busy_pool("NEGOTIATOR_MAX_HELD_FRACTION = 0"));
  for (int i = 0; i < 20; ++i) {
    mirror.pool.add_jobs(1, "ana", fmt::format("RequestCpus = 3; RequestMemory = {}", 100 + i));
    mirror.pool.add_jobs(1, "ana", fmt::format("RequestCpus = {}", 9 + i));
  }
  REQUIRE(mirror.settle() == 40);
  CHECK(mirror.cycle().work.shapes == 2);

  mirror.pool.add_jobs(1, "ana");
  const Plan plan = mirror.cycle();
  CHECK(plan.cycle.matches.size() == 1);
  CHECK(plan.work.sleeping_jobs == 40);
}

TEST_CASE("room that is freed bit by bit wakes a job once it is enough") {
  Mirror mirror(busy_pool("NEGOTIATOR_MAX_HELD_FRACTION = 0"));
  mirror.pool.add_jobs(1, "ana", "RequestCpus = 6");
  REQUIRE(mirror.settle() == 1);
  end_a_job(mirror.pool);
  CHECK(mirror.cycle().work.searches == 0);
  set(mirror.pool.machines[0].ad, "Cpus", "6");
  set(mirror.pool.machines[1].ad, "Cpus", "2");
  CHECK(mirror.cycle().cycle.matches.size() == 1);
}

TEST_CASE("an edit wakes its job, and a new policy wakes all") {
  Mirror mirror(busy_pool());
  mirror.pool.add_jobs(3, "ana", "RequestCpus = 64");
  REQUIRE(mirror.settle() == 3);

  set(mirror.pool.jobs[1].ad, "RequestCpus", "1");
  const Plan plan = mirror.cycle();
  CHECK(plan.cycle.matches.size() == 1);
  CHECK(plan.work.sleeping_jobs == 2);

  mirror.set_policy(mirror.pool.policy);
  CHECK(mirror.cycle().work.sleeping_jobs == 0);
}

TEST_CASE("a cycle that explains looks at the sleepers, and they sleep on after it") {
  Mirror mirror(busy_pool());
  mirror.pool.add_jobs(3, "ana", "RequestCpus = 64");
  REQUIRE(mirror.settle() == 3);
  CHECK(mirror.cycle(true).waiting.at(0).reason == Reason::fits_nowhere);
  CHECK(mirror.cycle().work.searches == 0);
}

TEST_CASE("a job stays awake if its refusal may end with no event, and its neighbours sleep") {
  const std::string requirements =
      GENERATE("time() > 1900000000", "CurrentTime > 1900000000", "random(1000000) == 7",
               "SubmitterUserPrio < 0", "SubmitterUserResourcesInUse > 99",
               "TARGET.RemoteUserPrio < 0", "TARGET.Cpus < 1");
  CAPTURE(requirements);
  Mirror mirror(busy_pool());
  set(mirror.pool.machines[3].ad, "State", "\"Unclaimed\"");
  mirror.pool.add_jobs(1, "ana", "Requirements = " + requirements);
  mirror.pool.add_jobs(2, "ana", "RequestCpus = 64");
  CHECK(mirror.settle() == 2);
}

TEST_CASE("no job sleeps for room where a claim might be evicted") {
  const std::string knobs =
      GENERATE("PREEMPTION_REQUIREMENTS = RemoteUserPrio > 9 * SubmitterUserPrio",
               "GROUP_RECLAIM = true", "PRIORITY_CLASS_high = 10");
  CAPTURE(knobs);
  Mirror mirror(busy_pool(knobs));
  mirror.pool.add_jobs(1, "ana", "RequestCpus = 3").add_jobs(2, "ana", "RequestCpus = 64");
  CHECK(mirror.settle() == 2);
}

TEST_CASE("a wide job gets its hold when the sleeper before it leaves") {
  Mirror mirror(busy_pool("NEGOTIATOR_MAX_HELD_FRACTION = 1"));
  mirror.pool.add_jobs(1, "ana", "RequestCpus = 3").add_jobs(1, "ana", "RequestCpus = 8");
  REQUIRE(mirror.settle() == 2);
  CHECK(mirror.cycle().holds.empty());
  mirror.pool.jobs.erase(mirror.pool.jobs.begin());
  CHECK(mirror.cycle().holds.size() == 1);
  CHECK(mirror.cycle().holds.size() == 1);
}

// Changes a pool a little at a time, with parts from another.
class Mischief {
 public:
  Mischief(std::uint64_t seed, const Recipe& recipe)
      : dice_(seed), spare_(random_pool(seed + 1'000'000, recipe)), places_(recipe.placement) {}

  void befall(Mirror& mirror, const Plan& last) {
    Pool& pool = mirror.pool;
    if (dice_.chance(40)) start_matches(pool, last);
    if (dice_.chance(20)) pool.now += dice_.between(1, 100);
    if (dice_.chance(2)) mirror.set_policy(spare_.policy);
    if (dice_.chance(10)) std::swap(pool.standings, spare_.standings);
    if (dice_.chance(20)) submit(pool);
    if (dice_.chance(10) && !pool.jobs.empty()) pool.jobs.erase(any_of(pool.jobs));
    if (dice_.chance(5)) add_machine(pool);
    if (pool.machines.empty()) return;
    if (dice_.chance(25)) change_an_attribute(*any_of(pool.machines));
    if (dice_.chance(25)) move_a_core(pool);
    if (dice_.chance(10)) set_text(any_of(pool.machines)->ad, "State", "Unclaimed");
    if (dice_.chance(5)) claim(any_of(pool.machines)->ad, "ana");
    if (dice_.chance(5) && places_) taint(*any_of(pool.machines));
    if (dice_.chance(5)) pool.machines.erase(any_of(pool.machines));
  }

 private:
  template <typename T>
  typename std::vector<T>::iterator any_of(std::vector<T>& all) {
    return all.begin() + dice_.between(0, static_cast<int>(all.size()) - 1);
  }

  void start_matches(Pool& pool, const Plan& plan) {
    Simulation simulation(pool);
    try {
      for (const accountant::Match& match : plan.cycle.matches) simulation.start(match);
    } catch (const Error&) {
      return;  // An earlier change has left a slot too odd for the simulation.
    }
    pool = simulation.pool();
    for (Machine& machine : pool.machines) {
      if (machine.name.starts_with("carved")) machine.name.insert(0, std::to_string(++serial_));
    }
  }

  void submit(Pool& pool) {
    pool.jobs.push_back(dice_.pick(spare_.jobs));
    pool.jobs.back().id.proc = 1000 + ++serial_;
  }

  void add_machine(Pool& pool) {
    pool.machines.push_back(dice_.pick(spare_.machines));
    pool.machines.back().name.insert(0, std::to_string(++serial_));
  }

  void change_an_attribute(Machine& machine) {
    const classad::Attribute attribute = dice_.pick(dice_.pick(spare_.machines).ad.attributes());
    machine.ad.set(attribute.name, attribute.expr);
  }

  // Between two slots of one machine, as a carve or a job's end does.
  void move_a_core(Pool& pool) {
    const auto value = [](const Machine& slot, const char* name) {
      const classad::Expr* expr = slot.ad.find(classad::Name(name));
      return expr != nullptr ? *expr : classad::Expr();
    };
    const auto cores = [&](const Machine& slot) {
      const classad::Expr cpus = value(slot, "Cpus");
      return cpus.literal() != nullptr ? cpus.literal()->number().value_or(0) : 0;
    };
    Machine& from = *any_of(pool.machines);
    const auto to = std::ranges::find_if(pool.machines, [&](const Machine& slot) {
      return &slot != &from && value(slot, "Machine") == value(from, "Machine");
    });
    if (to == pool.machines.end() || cores(from) < 1) return;
    set_number(from.ad, "Cpus", cores(from) - 1);
    set_number(to->ad, "Cpus", cores(*to) + 1);
  }

  void taint(Machine& machine) {
    set(machine.ad, "Taints",
        dice_.chance(60) ? R"({[Key = "repair"; Effect = "NoSchedule"]})" : "{}");
  }

  Dice dice_;
  Pool spare_;
  bool places_;
  int serial_ = 0;
};

TEST_CASE("no wake-up is missed, whatever befalls a pool") {
  constexpr int kCycles = 30;
  const bool places = GENERATE(false, true);
  const bool evicts = GENERATE(false, true);
  CAPTURE(places, evicts);
  const std::string knobs = evicts ? "" : "NEGOTIATOR_CONSIDER_PREEMPTION = false\n";

  Work sum;
  int woken_to_a_match = 0;
  for_each_seed(40, [&](std::uint64_t seed) {
    const Recipe recipe{.steady = seed % 2 == 0, .knobs = knobs, .placement = places};
    Mirror mirror(random_pool(seed, recipe));
    Mischief mischief(seed, recipe);
    std::size_t slept = 0;
    for (int cycle = 0; cycle < kCycles; ++cycle) {
      CAPTURE(cycle);
      const bool explain = cycle % 10 == 9;
      const Plan plan = mirror.cycle(explain);
      sum.idle_jobs += plan.work.idle_jobs;
      sum.sleeping_jobs += plan.work.sleeping_jobs;
      woken_to_a_match +=
          !explain && !plan.cycle.matches.empty() && plan.work.sleeping_jobs < slept;
      slept = plan.work.sleeping_jobs;
      mischief.befall(mirror, plan);
    }
  });
  CHECK(sum.sleeping_jobs > sum.idle_jobs / 10);
  CHECK(woken_to_a_match > 10);
}

}  // namespace
}  // namespace parley::negotiator::oracle
