// A configuration, and the parts "machines" and "priorities". Then "jobs" are negotiated, or a
// "workload" is replayed with its "bookings".

#include <algorithm>
#include <set>

#include "accountant/priorities.h"
#include "collector/ad_store.h"
#include "config/configuration.h"
#include "negotiator/rebalance.h"
#include "negotiator/why/why.h"
#include "tests/fuzz/input_host.h"
#include "tests/support/scratch.h"
#include "tools/simulator/empty_machines.h"
#include "tools/simulator/replay.h"
#include "tools/simulator/summary.h"
#include "tools/simulator/workload/daemon_jobs.h"
#include "tools/simulator/workload/read.h"

namespace parley::fuzz {
namespace {

using Files = std::map<std::string, std::string>;
using negotiator::Plan;
using negotiator::Snapshot;

const classad::ReadOptions kSmallBlocks{.block_bytes = 4096};

classad::AdFile ad_file(Files& files, const std::string& title) {
  return classad::read_ads_from_text(files[title], title, kSmallBlocks);
}

simulator::Scenario scenario_in(Files& files, Warnings& warnings) {
  const testing::FakeHost host;
  simulator::Scenario scenario{
      make_policy(config::Configuration::from_text(files[""], warnings, host), warnings)};
  apply_priorities(scenario.standings, ad_file(files, "priorities"), scenario.policy, warnings);
  return scenario;
}

void check_each_job_once(const Plan& plan, const Snapshot& snapshot) {
  std::set<std::pair<std::string, std::string>> seen;
  for (const accountant::Match& match : plan.cycle.matches) {
    require(seen.emplace(match.schedd, match.job).second, "a job is matched once", match.job);
    require(match.weight >= 0, "a weight is a number, 0 or more", match.job);
  }
  for (const negotiator::Waiting& waiting : plan.waiting) {
    for (const std::size_t place : waiting.jobs) {
      const negotiator::JobId& id = snapshot.jobs[place].id;
      require(seen.emplace(id.schedd, id.text()).second, "a job has one fate", id.text());
    }
  }
}

void check_answers(const negotiator::why::Inquiry& inquiry) {
  std::vector<negotiator::why::Question> questions{{.group = inquiry.policy.groups.back().name}};
  if (!inquiry.snapshot.machines.empty()) {
    questions.push_back({.machine = inquiry.snapshot.machines.front().name});
  }
  if (!inquiry.snapshot.jobs.empty()) {
    questions.push_back({.cluster = inquiry.snapshot.jobs.back().id.cluster});
  }
  for (const auto& question : questions) {
    const auto json = accepted([&] { return answer(inquiry, question); });
    require(!json || is_json(*json), "an explanation is valid JSON", json.value_or(""));
  }
}

Plan negotiate_files(Files& files, const simulator::Scenario& scenario, Warnings& warnings) {
  const config::Policy& policy = scenario.policy;
  collector::AdStore store({ad_file(files, "machines")}, {ad_file(files, "jobs")}, 1, warnings);
  store.settle_daemons(policy, kNow, warnings);
  const Snapshot snapshot = store.snapshot();
  Plan plan = negotiate(snapshot, policy, scenario.standings, kNow, {.list_grants = true});
  check_each_job_once(plan, snapshot);

  const std::vector machines(snapshot.machines.rbegin(), snapshot.machines.rend());
  const std::vector jobs(snapshot.jobs.rbegin(), snapshot.jobs.rend());
  const negotiator::Options plainly{.instructions = negotiator::available_instruction_sets()[0],
                                    .explain = false};
  const Plan other =
      negotiator::negotiate({machines, jobs}, policy, scenario.standings, kNow, plainly);
  require(other.cycle.matches == plan.cycle.matches, "neither order nor options change a match");

  check_answers({snapshot, policy, scenario.standings, plan});
  rebalance(snapshot, policy, kNow, {.soft_too = true});
  return plan;
}

simulator::Summary replay_files(Files& files, const simulator::Scenario& scenario,
                                Warnings& warnings) {
  static const testing::Scratch scratch;
  simulator::Workload workload = simulator::read_workload(
      scratch.write("workload", files["workload"]), {{1, "physics"}}, kSmallBlocks, warnings);
  if (files.contains("bookings")) {
    workload.orders =
        simulator::read_orders(scratch.write("bookings", files["bookings"]), warnings);
  }
  const collector::AdStore store({ad_file(files, "machines")}, {}, 1, warnings);
  const auto machines = simulator::empty_machines(store.snapshot().machines);
  expand_daemons(workload, machines, scenario.policy, warnings);

  const simulator::Outcome outcome = replay(workload, machines, scenario, {}, warnings);
  for (const simulator::Run& run : outcome.runs) {
    require(workload.jobs[run.job].arrival <= run.start && run.start <= run.end,
            "a job arrives, starts and ends in that order");
  }
  return summarise(outcome, workload, scenario.policy);
}

void fuzz_pool(std::string_view input) {
  Files files = files_in(input);
  Warnings warnings;
  const auto scenario = accepted([&] { return scenario_in(files, warnings); });
  if (!scenario) return;
  if (files.contains("workload")) {
    accepted([&] { return replay_files(files, *scenario, warnings); });
  } else {
    accepted([&] { return negotiate_files(files, *scenario, warnings); });
  }
}

const Target kPoolTarget("pool", fuzz_pool);

}  // namespace
}  // namespace parley::fuzz
