#pragma once

#include <string>
#include <vector>

#include "classad/support/json.h"
#include "tools/simulator/comparison.h"

// What `parley simulate` has to show, and the ways to show it.
namespace parley::cli {

// The replay under one configuration.
struct Trial {
  std::string config;
  simulator::Outcome outcome;
  simulator::Summary summary;
};

struct Simulation {
  std::string workload_file;
  simulator::Workload workload;
  std::vector<negotiator::Machine> machines;
  std::vector<Trial> trials;  // a second with --compare
};

void print_simulation(const Simulation& simulation);

enum class SimulationDetail { jobs, timeline };
Json simulation_json(const Simulation& simulation, SimulationDetail detail);

}  // namespace parley::cli
