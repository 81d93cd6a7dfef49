#include "tools/cli/simulate.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <thread>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "accountant/priorities.h"
#include "classad/support/text.h"
#include "collector/ad_store.h"
#include "collector/pages/pages.h"
#include "config/configuration.h"
#include "config/groups.h"
#include "config/knob_reader.h"
#include "config/reservations.h"
#include "tools/cli/command.h"
#include "tools/cli/output.h"
#include "tools/cli/progress.h"
#include "tools/cli/unknown_bookings.h"
#include "tools/simulator/empty_machines.h"
#include "tools/simulator/replay.h"
#include "tools/simulator/workload/daemon_jobs.h"
#include "tools/simulator/workload/read.h"

namespace parley::cli {
namespace {

constexpr unsigned kLongestInterval = 86400;
constexpr unsigned kNoInterval = kLongestInterval + 1;

struct SimulateOptions {
  std::string config;
  std::string compare;
  std::vector<std::string> machines;
  std::string workload;
  std::string priorities;
  std::string bookings;
  std::string db;
  std::vector<std::string> swf_groups;
  std::string report;
  unsigned interval = kNoInterval;
  bool json = false;

  std::vector<std::string> inputs() const {
    std::vector<std::string> files = machines;
    files.insert(files.end(), {config, compare, workload, priorities, bookings, db});
    return files;
  }
};

// A replay can take minutes, so what would spoil its end is refused first.
void check_simulate_files(const SimulateOptions& options) {
  const std::vector<std::string> inputs = options.inputs();
  if (std::ranges::count(inputs, "-") > 1) wrong_usage("only one file can be standard input");
  if (options.report.empty()) return;
  std::error_code absent;
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(input, options.report, absent)) {
      throw Error({options.report}, "the report would overwrite an input; name another file");
    }
  }
  const std::filesystem::path folder = std::filesystem::absolute(options.report).parent_path();
  if (!std::filesystem::is_directory(folder, absent)) {
    throw Error({options.report}, "the report's folder does not exist; create it first");
  }
}

simulator::SwfGroups parse_swf_groups(const std::vector<std::string>& pairs) {
  simulator::SwfGroups groups;
  for (const std::string& pair : pairs) {
    const std::vector<std::string_view> parts = split_list(pair, "=");
    if (parts.size() != 2 || parts[0].size() > 9 ||
        parts[0].find_first_not_of("0123456789") != std::string_view::npos) {
      wrong_usage(
          fmt::format("--swf-group takes a number and a name, as in 3=physics, not '{}'", pair));
    }
    groups[std::stoll(std::string(parts[0]))] = parts[1];
  }
  return groups;
}

simulator::Scenario load_scenario(const std::string& path, Warnings& warnings) {
  const auto configuration = config::Configuration::from_file(path, warnings);
  simulator::Scenario scenario{config::make_policy(configuration, warnings)};
  config::KnobReader knobs(configuration.expander());
  if (const auto seconds = knobs.number("NEGOTIATOR_INTERVAL", config::Range::positive).value) {
    scenario.negotiator_interval = std::llround(std::clamp<double>(*seconds, 1, kLongestInterval));
  }
  return scenario;
}

// `read` is given the options that show the progress.
auto read_with_progress(const std::string& path, const auto& read) {
  Progress progress("reading " + path);
  return read(classad::ReadOptions{
      std::clamp(std::thread::hardware_concurrency(), 1U, 8U),
      [&](std::uint64_t bytes, std::uint64_t total) { progress.show_bytes(bytes, total); }});
}

std::vector<classad::AdFile> read_machine_files(const std::vector<std::string>& paths) {
  std::vector<classad::AdFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) {
    files.push_back(
        read_with_progress(path, [&](const auto& how) { return classad::read_ads(path, how); }));
  }
  return files;
}

void warn_of_unlisted_groups(const simulator::SwfGroups& groups, const std::string& file,
                             const config::Policy& policy, Warnings& warnings) {
  for (const auto& [number, name] : groups) {
    if (config::find_group(policy.groups, name)) continue;
    warnings.push_back({{file},
                        fmt::format("--swf-group {}={} names no group; add {} to GROUP_NAMES, or "
                                    "correct the name",
                                    number, name, name)});
  }
}

// Quotas that bind nobody would make two configurations look alike.
void warn_of_idle_groups(const Trial& trial, Warnings& warnings) {
  const std::vector<simulator::Service>& groups = trial.summary.groups;
  const auto has_jobs = [](const simulator::Service& group) { return group.jobs > 0; };
  if (groups.size() == 1 || trial.summary.submitters.empty() ||
      std::any_of(groups.begin() + 1, groups.end(), has_jobs)) {
    return;
  }
  warnings.push_back({{trial.config},
                      fmt::format("no job is in any of these groups; the submitters have names "
                                  "like {}, and --swf-group renames the groups of a trace",
                                  trial.summary.submitters.front().name)});
}

void warn_of_spared_jobs(const Trial& trial, const config::Policy& policy, Warnings& warnings) {
  const auto kills = [](const auto& plan) { return plan.second.at_end == config::JobsAtEnd::kill; };
  if (trial.summary.bookings.empty() || std::ranges::none_of(policy.reservations->plans, kills))
    return;
  warnings.push_back(
      {{trial.config},
       "RESERVATION_AT_END = kill is not replayed; the jobs of a closed booking carry on"});
}

std::vector<simulator::Order> orders_named_in(const SimulateOptions& options, Warnings& warnings) {
  std::vector<simulator::Order> orders;
  std::error_code absent;
  if (!options.db.empty() && !std::filesystem::equivalent(options.db, options.workload, absent)) {
    orders = simulator::ledger_orders(options.db);
  }
  if (!options.bookings.empty()) {
    std::ranges::move(simulator::read_orders(options.bookings, warnings),
                      std::back_inserter(orders));
  }
  return orders;
}

// Each with the name of its file.
using Scenarios = std::vector<std::pair<std::string, simulator::Scenario>>;

Scenarios load_scenarios(const SimulateOptions& options, const simulator::SwfGroups& swf_groups,
                         Warnings& warnings) {
  Scenarios scenarios;
  scenarios.emplace_back(options.config, load_scenario(options.config, warnings));
  if (!options.compare.empty()) {
    scenarios.emplace_back(options.compare, load_scenario(options.compare, warnings));
  }
  for (const auto& [config, scenario] : scenarios) {
    warn_of_unlisted_groups(swf_groups, config, scenario.policy, warnings);
  }
  if (!options.priorities.empty()) {
    const classad::AdFile priorities = classad::read_ads(options.priorities);
    warnings.insert(warnings.end(), priorities.warnings.begin(), priorities.warnings.end());
    for (auto& [config, scenario] : scenarios) {
      apply_priorities(scenario.standings, priorities, scenario.policy, warnings);
    }
  }
  return scenarios;
}

void warn_of_unordered_bookings(const simulator::Workload& workload, Warnings& warnings) {
  std::set<std::string> ids;
  for (const simulator::Order& order : workload.orders) ids.insert(order.request.id);
  UnknownBookings unknown(std::move(ids));
  for (const simulator::WorkloadJob& one : workload.jobs) unknown.check(one.job);
  unknown.report("give it with --bookings or --db", warnings);
}

// Its machines view the store.
Simulation load_simulation(const SimulateOptions& options, const simulator::SwfGroups& swf_groups,
                           std::vector<simulator::Order> orders, const collector::AdStore& store,
                           const config::Policy& policy, Warnings& warnings) {
  const auto read_jobs = [&](const classad::ReadOptions& how) {
    return simulator::read_workload(options.workload, swf_groups, how, warnings);
  };
  Simulation simulation{options.workload, read_with_progress(options.workload, read_jobs),
                        simulator::empty_machines(store.snapshot().machines)};
  std::ranges::move(orders, std::back_inserter(simulation.workload.orders));
  warn_of_unordered_bookings(simulation.workload, warnings);
  expand_daemons(simulation.workload, simulation.machines, policy, warnings);
  if (simulation.workload.jobs.empty()) {
    warnings.push_back({{options.workload},
                        "there is no job to replay; give the output of `condor_history -long`, "
                        "an SWF trace, or a server's ledger"});
  }
  return simulation;
}

Trial run_trial(const Simulation& simulation, const std::string& config,
                const simulator::Scenario& scenario, unsigned interval, Warnings& warnings) {
  Progress progress(config.empty() ? "replaying" : "replaying with " + config);
  simulator::ReplayOptions how{.progress = [&](std::size_t done) {
    progress.show_jobs(done, simulation.workload.jobs.size());
  }};
  if (interval != kNoInterval) how.interval = interval;
  Trial trial{config, replay(simulation.workload, simulation.machines, scenario, how, warnings)};
  trial.summary = summarise(trial.outcome, simulation.workload, scenario.policy);
  warn_of_idle_groups(trial, warnings);
  warn_of_spared_jobs(trial, scenario.policy, warnings);
  return trial;
}

// A warning that the trial before gave is not repeated.
void run_trials(Simulation& simulation, const Scenarios& scenarios, unsigned interval) {
  Warnings given;
  for (const auto& [config, scenario] : scenarios) {
    Warnings found;
    simulation.trials.push_back(run_trial(simulation, config, scenario, interval, found));
    std::erase_if(found, [&](const auto& one) { return std::ranges::count(given, one) > 0; });
    print_warnings(found);
    given = std::move(found);
  }
}

void write_report(const std::string& path, const Simulation& simulation) {
  const Json figures = simulation_json(simulation, SimulationDetail::timeline);
  std::ofstream file(path, std::ios::binary);
  file << pages::standalone_page("Parley simulation", boost::json::parse(figures.text()),
                                 {"simulation.js"});
  file.close();
  if (!file) throw Error({path}, fmt::format("cannot write the report: {}", std::strerror(errno)));
}

void run_simulate(const SimulateOptions& options) {
  check_simulate_files(options);
  const simulator::SwfGroups swf_groups = parse_swf_groups(options.swf_groups);
  Warnings warnings;
  const Scenarios scenarios = load_scenarios(options, swf_groups, warnings);
  std::vector<simulator::Order> orders = orders_named_in(options, warnings);
  const collector::AdStore store(read_machine_files(options.machines), {}, 1, warnings);
  Simulation simulation = load_simulation(options, swf_groups, std::move(orders), store,
                                          scenarios.front().second.policy, warnings);
  print_warnings(warnings);

  run_trials(simulation, scenarios, options.interval);
  if (!options.report.empty()) write_report(options.report, simulation);
  if (options.json) return print_json(simulation_json(simulation, SimulationDetail::jobs));
  print_simulation(simulation);
}

}  // namespace

void add_simulate_command(Command& parley) {
  const auto options = std::make_shared<SimulateOptions>();
  Command command =
      parley.subcommand("simulate", "Replay past jobs, to see what a configuration would do");
  command.text("--config", options->config, "FILE", "The pool's HTCondor configuration");
  command.text("--compare", options->compare, "FILE",
               "A second configuration, to compare with the first");
  command.texts("--machines", options->machines, "FILE",
                "Slot ads, as from `condor_status -long`; they start empty", Need::required);
  command.text("--workload", options->workload, "FILE",
               "`condor_history -long` output, an SWF trace, or a ledger", Need::required);
  command.text("--priorities", options->priorities, "FILE",
               "Priorities at the start, as from `condor_userprio -long`");
  command.text("--bookings", options->bookings, "FILE",
               "A JSON array of definitions, each with its id, group and user");
  command.text("--db", options->db, "FILE", "A ledger whose bookings to replay; it is only read");
  command.texts("--swf-group", options->swf_groups, "N=NAME",
                "The group for a trace's group number; by default groupN");
  command.count("--interval", options->interval, 0, kLongestInterval,
                "Negotiate every N seconds; with 0, at every change however long that takes");
  command.text("--report", options->report, "FILE", "Write an HTML report with plots");
  command.flag("--json", options->json, "Print JSON, with each job's start, end and machine");
  command.on_run([options] { run_simulate(*options); });
  command.example(
      "parley simulate --config old.conf --compare new.conf --machines machines.ads --workload "
      "history.gz");
}

}  // namespace parley::cli
