#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "accountant/standings.h"
#include "classad/io/read.h"
#include "config/policy.h"
#include "tools/cli/command.h"

namespace parley::cli {

struct PoolOptions;

// The files of a snapshot, read but not yet related to each other.
struct SnapshotFiles {
  config::Policy policy;
  std::vector<classad::AdFile> machines;
  std::vector<classad::AdFile> jobs;
  std::optional<classad::AdFile> priorities;
};

// The options that name a pool's dumps and configuration.
struct SnapshotOptions {
  std::string config;
  std::vector<std::string> machines;
  std::vector<std::string> jobs;
  std::string priorities;
  std::optional<std::int64_t> now;
  unsigned threads = 1;

  // `files` says whether --machines and --jobs must be given.
  void add_to(Command& command, Need files = Need::required);
  // For a command that takes either. Giving both, or too few files, is wrong usage.
  bool stands_in_for(const PoolOptions& pool, bool has_ledger = false) const;
  // Shows progress if standard error is a terminal.
  SnapshotFiles read(Warnings& warnings) const;
};

// The standings for a cycle at `now`: those `recalled` from the ledger `db`, if any, brought up to
// date and overridden by --priorities.
accountant::Standings standings_at(std::int64_t now, accountant::Standings recalled,
                                   const std::string& db, const SnapshotFiles& files,
                                   Warnings& warnings);

}  // namespace parley::cli
