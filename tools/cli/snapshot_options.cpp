#include "tools/cli/snapshot_options.h"

#include <algorithm>
#include <thread>

#include "accountant/priorities.h"
#include "tools/cli/pool_options.h"
#include "tools/cli/progress.h"
#include "tools/cli/times.h"

namespace parley::cli {

void SnapshotOptions::add_to(Command& command, Need files) {
  constexpr unsigned kMostByDefault = 8;  // More gain little, and each holds a buffer.
  threads = std::clamp(std::thread::hardware_concurrency(), 1U, kMostByDefault);
  command.text("--config", config, "FILE", "The pool's HTCondor configuration");
  command.texts("--machines", machines, "FILE", "Slot ads, as from `condor_status -long`", files);
  command.texts("--jobs", jobs, "FILE", "Job ads, as from `condor_q -long`", files);
  command.text("--priorities", priorities, "FILE", "Priorities, as from `condor_userprio -long`");
  command.time("--now", now, "The time of the cycle; by default the clock's");
  command.count("--threads", threads, 1, 256, "Threads for reading and matching");
}

bool SnapshotOptions::stands_in_for(const PoolOptions& pool, bool has_ledger) const {
  if (machines.empty() && jobs.empty() && config.empty() && priorities.empty() && !now &&
      !has_ledger) {
    return false;
  }
  if (!pool.dir.empty() || !pool.server.empty()) {
    wrong_usage("give the files of a snapshot or a live pool, not both");
  }
  if (machines.empty() || jobs.empty()) wrong_usage("a snapshot needs both --machines and --jobs");
  return true;
}

SnapshotFiles SnapshotOptions::read(Warnings& warnings) const {
  if (std::ranges::count(machines, "-") + std::ranges::count(jobs, "-") + (priorities == "-") > 1) {
    wrong_usage("only one file can be standard input");
  }
  const auto read_file = [&](const std::string& path) {
    Progress progress("reading " + path);
    return classad::read_ads(path, {threads, [&](std::uint64_t bytes, std::uint64_t total) {
                                      progress.show_bytes(bytes, total);
                                    }});
  };
  SnapshotFiles files{config::load_policy(config, warnings)};
  for (const std::string& path : machines) files.machines.push_back(read_file(path));
  for (const std::string& path : jobs) files.jobs.push_back(read_file(path));
  if (!priorities.empty()) {
    const Warnings& noted = files.priorities.emplace(read_file(priorities)).warnings;
    warnings.insert(warnings.end(), noted.begin(), noted.end());
  }
  return files;
}

accountant::Standings standings_at(std::int64_t now, accountant::Standings recalled,
                                   const std::string& db, const SnapshotFiles& files,
                                   Warnings& warnings) {
  if (recalled.time > now) {
    warnings.push_back({{db},
                        "its last cycle, at " + format_time(*recalled.time) +
                            ", is later than this one, so priorities stay as they were"});
  }
  advance(recalled, files.policy, now);
  if (files.priorities) apply_priorities(recalled, *files.priorities, files.policy, warnings);
  return recalled;
}

}  // namespace parley::cli
