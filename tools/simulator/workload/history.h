#pragma once

#include "classad/io/read.h"
#include "tools/simulator/workload/workload.h"

namespace parley::simulator {

// The jobs of `condor_history`. Each arrives at its QDate and runs for its RemoteWallClockTime.
Workload history_workload(classad::AdFile file, unsigned threads, Warnings& warnings);

}  // namespace parley::simulator
