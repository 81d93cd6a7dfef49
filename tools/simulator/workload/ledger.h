#pragma once

#include <string>

#include "tools/simulator/workload/workload.h"

namespace parley::simulator {

// The jobs that have left a server's queue, and its bookings. The ledger keeps no ads of them, so
// each asks for the weight of its last match in cores, and for the memory that it used.
Workload ledger_workload(const std::string& path, Warnings& warnings);

}  // namespace parley::simulator
