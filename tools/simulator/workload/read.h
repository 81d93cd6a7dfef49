#pragma once

#include <string>

#include "classad/io/read.h"
#include "tools/simulator/workload/swf.h"
#include "tools/simulator/workload/workload.h"

namespace parley::simulator {

// Reads job ads, an SWF trace or a ledger, and tells which by the content. The first two may be
// gzipped, and "-" is standard input. Throws Error if the file is malformed.
Workload read_workload(const std::string& path, const SwfGroups& groups,
                       const classad::ReadOptions& options, Warnings& warnings);

}  // namespace parley::simulator
