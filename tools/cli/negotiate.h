#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "negotiator/negotiate.h"
#include "tools/cli/plan_report.h"
#include "tools/cli/snapshot_options.h"

// What `parley negotiate` does alike for a snapshot and for an HTCondor pool.
namespace parley::cli {

struct NegotiateOptions {
  SnapshotOptions snapshot;
  std::string db;
  std::string instructions;
  bool json = false;
  bool stats = false;

  std::string pool;
  std::string token;
  bool dry_run = false;
  bool force = false;
};

class Stopwatch {
 public:
  void lap(std::string_view phase) {
    const auto start = std::exchange(last_, std::chrono::steady_clock::now());
    phases_.push_back({std::string(phase), std::chrono::duration<double>(last_ - start).count()});
  }
  const std::vector<Phase>& phases() const { return phases_; }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::vector<Phase> phases_;
};

// Adds the plan's fields and "seconds" to an open object.
void write_cycle(Json& json, const NegotiateOptions& options, const negotiator::Plan& plan,
                 const negotiator::Snapshot& snapshot, std::span<const Phase> phases);

void negotiate_in_pool(const NegotiateOptions& given, const negotiator::Options& how,
                       Stopwatch& stopwatch);

}  // namespace parley::cli
