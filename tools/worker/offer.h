#pragma once

#include <string>
#include <vector>

#include "classad/ad.h"
#include "config/configuration.h"
#include "tools/worker/account.h"
#include "tools/worker/hardware.h"
#include "tools/worker/pressure.h"
#include "tools/worker/worker.h"

namespace parley::worker {

// What a worker offers to its pool.
struct Offer {
  std::string name;     // "host" or "name@host"
  classad::Ad machine;  // a partitionable slot, as if empty
  std::vector<Gpu> gpus;
  std::string scratch_folder;
  PressureLimits pressure_limits;
};

// The folder whose free space is offered.
std::string scratch_folder(const config::Configuration& configuration);

// Options stand over knobs, and knobs over hardware. Throws Error for an invalid one.
Offer make_offer(const Options& options, const config::Configuration& configuration,
                 const Hardware& hardware, const Identity& identity, Warnings& warnings);

// Unless the configuration says otherwise, a worker shares its users and files with its pool.
void join_domain(classad::Ad& machine, const std::string& domain);

// What a job's RequireGPUs reads.
void set_available_gpus(classad::Ad& machine, const std::vector<Gpu>& gpus);

}  // namespace parley::worker
