#pragma once

#include <functional>
#include <span>

#include "accountant/standings.h"
#include "tools/simulator/outcome.h"

namespace parley::simulator {

// One configuration to try.
struct Scenario {
  config::Policy policy;
  accountant::Standings standings;  // at the first arrival
  std::int64_t negotiator_interval = 60;
};

struct ReplayOptions {
  std::optional<std::int64_t> interval;  // see Cadence
  std::function<void(std::size_t jobs_done)> progress;
};

// Runs the workload through the negotiator and the accountant on a simulated clock. The machines
// are empty. It touches no file or clock, always ends, and gives equal outcomes for equal
// arguments.
Outcome replay(const Workload& workload, std::span<const negotiator::Machine> machines,
               const Scenario& scenario, const ReplayOptions& options, Warnings& warnings);

}  // namespace parley::simulator
