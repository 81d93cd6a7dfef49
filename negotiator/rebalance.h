#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/policy.h"
#include "negotiator/plan.h"

namespace parley::negotiator {

// The most evictions of one pass. What is empty is unlimited.
struct RebalanceOptions {
  std::optional<std::size_t> most;
  std::optional<std::size_t> most_per_machine;
  std::optional<std::size_t> most_per_group;
  bool soft_too = false;  // also mend soft constraints
};

// A spread constraint that the running jobs break.
struct Imbalance {
  struct Domain {
    std::string name;
    std::int32_t before = 0;
    std::int32_t after = 0;  // once the evicted jobs have started again
  };

  std::string job;  // the first that has the constraint
  std::string schedd;
  std::string key;
  std::int32_t max_skew = 0;
  std::vector<Domain> domains;
  bool mended = false;
};

struct Rebalancing {
  std::vector<Dismissal> dismissals;
  std::vector<Imbalance> imbalances;
  Warnings warnings;
};

// Restores spread with the fewest evictions: one job at a time, from the fullest domain to the
// emptiest, and only a job that a machine there would take now. It spares critical, daemon and gang
// jobs, keeps to disruption budgets, and leaves a cluster alone while one of its jobs is idle or
// leaving. Like negotiate(), it only decides.
Rebalancing rebalance(const Snapshot& snapshot, const config::Policy& policy, std::int64_t now,
                      const RebalanceOptions& options = {});

}  // namespace parley::negotiator
