#pragma once

#include <span>

#include "config/policy.h"
#include "tools/simulator/workload/workload.h"

namespace parley::simulator {

// Replaces each daemon template by its jobs, which arrive when it does and run as long. A host
// whose job is in the workload already gets no second.
void expand_daemons(Workload& workload, std::span<const negotiator::Machine> machines,
                    const config::Policy& policy, Warnings& warnings);

}  // namespace parley::simulator
