#include "tests/negotiator/oracle/simulation.h"
#include "tests/negotiator/outcome.h"
#include "tests/support/scratch.h"

namespace parley::negotiator::oracle {
namespace {

// The configuration block under each heading of the page.
std::map<std::string, std::string> read_recipes() {
  std::map<std::string, std::string> recipes;
  std::string heading;
  bool in_block = false;
  for (const std::string& line : testing::source_lines("docs/recipes.md")) {
    if (line.starts_with("```")) {
      in_block = !in_block;
    } else if (in_block) {
      recipes[heading] += line + "\n";
    } else if (line.starts_with("## ")) {
      heading = line.substr(3);
    }
  }
  return recipes;
}

void lend_and_reclaim(const std::string& knobs) {
  Pool pool(knobs);
  pool.add_slots(15).add_jobs(5, "astro.ana").add_jobs(20, "bio.bo");
  const Outcome lent(pool);
  CHECK(lent.started == Counts{{"astro.ana", 5}, {"bio.bo", 10}});

  Simulation simulation(pool);
  for (const accountant::Match& match : lent.cycle.matches) simulation.start(match);
  for (const char* worst : {"astro.ana", "bio.bo", "chem.cy"}) {
    Pool later = simulation.pool();
    later.add_jobs(10, "chem.cy").standing(worst).real_priority = 1000;
    const Outcome reclaimed(later);
    CHECK(reclaimed.started == Counts{{"chem.cy", 5}});
    CHECK(reclaimed.evicted == Counts{{"bio.bo", 5}});
    CHECK(reclaimed.rules == Counts{{"reclaim", 5}});
  }
}

// A machine's RANK knob becomes its Rank attribute.
Pool owned_pool(const std::string& knobs) {
  Pool pool(knobs);
  pool.add_claimed(4, "guest", read_recipes().at("Owners first")).add_slots(2);
  return pool.add_jobs(5, "astro.ana");
}

void owners_first(const std::string& rank) {
  const Outcome outcome(owned_pool(""));
  CHECK(outcome.started == Counts{{"astro.ana", 5}});
  CHECK(outcome.rules == Counts{{"rank", 4}});

  Pool held("PREEMPTION_REQUIREMENTS = true");
  held.add_claimed(4, "astro.ana", rank + "; CurrentRank = 1").add_jobs(4, "guest");
  held.standing("astro.ana").real_priority = 1000;
  CHECK(Outcome(held).started.empty());
}

void free_slots_first(const std::string& knobs) {
  const Outcome outcome(owned_pool(knobs));
  CHECK(outcome.started == Counts{{"astro.ana", 5}});
  CHECK(outcome.rules == Counts{{"rank", 3}});
}

void licences(const std::string& knobs) {
  const std::string matlab = R"(ConcurrencyLimits = "matlab")";
  const Outcome idle(Pool(knobs).add_slots(40).add_jobs(15, "ana", matlab));
  CHECK(idle.started == Counts{{"ana", 10}});
  CHECK(idle.reasons == Counts{{"concurrency-limit matlab", 5}});
  CHECK(idle.cycle.limits == std::vector<accountant::LimitUse>{{"matlab", 10, 10}});

  Pool busy(knobs);
  busy.add_slots(33).add_claimed(7, "bo", matlab).add_jobs(15, "ana", matlab);
  CHECK(Outcome(busy).started == Counts{{"ana", 3}});

  Pool dotted(knobs);
  dotted.add_slots(40).add_jobs(5, "ana", R"(ConcurrencyLimits = "db.east:2")");
  dotted.add_jobs(5, "bo", R"(ConcurrencyLimits = "db.west")");
  CHECK(Outcome(dotted).started == Counts{{"ana", 2}, {"bo", 4}});
}

void charging_for_memory(const std::string& knobs) {
  Pool pool(knobs);
  pool.add_partitionable(4, "Cpus = 8; Memory = 16384");
  for (Machine& machine : pool.machines) machine.ad.erase(classad::Name("SlotWeight"));
  pool.add_jobs(20, "astro.ana", "RequestMemory = 8192");
  pool.add_jobs(20, "bio.bo", "RequestMemory = 2048");
  CHECK(Outcome(pool).started == Counts{{"astro.ana", 4}, {"bio.bo", 16}});
}

void charging_by_dominant_resource(const std::string& knobs) {
  const std::map<std::string, double> costs = {
      {"RequestMemory = 1024", 1}, {"RequestMemory = 16384", 8}, {"RequestGPUs = 1", 4}};
  for (const auto& [request, cost] : costs) {
    Pool pool(knobs);
    pool.add_partitionable(
        1, R"(Cpus = 8; Memory = 16384; GPUs = 2; MachineResources = "Cpus Memory Disk GPUs")");
    const Outcome outcome(pool.add_jobs(1, "ana", request));
    CHECK(outcome.cycle.matches.at(0).weight == cost);
    CHECK(outcome.cycle.groups.at(0).quota == 8);
  }
}

TEST_CASE("each recipe does what its page says") {
  const std::map<std::string, void (*)(const std::string&)> trials = {
      {"Lend and reclaim", lend_and_reclaim},
      {"Owners first", owners_first},
      {"Owners first, free slots before evictions", free_slots_first},
      {"Licences", licences},
      {"Charging for memory", charging_for_memory},
      {"Charging for memory and GPUs by dominant resource", charging_by_dominant_resource},
  };
  const auto recipes = read_recipes();
  CHECK(recipes.size() == trials.size());
  for (const auto& [heading, knobs] : recipes) {
    CAPTURE(heading);
    Warnings warnings;
    config::policy_from_text(knobs, warnings);
    CHECK(warnings.empty());
    trials.at(heading)(knobs);
  }
}

}  // namespace
}  // namespace parley::negotiator::oracle
