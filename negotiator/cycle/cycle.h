#pragma once

#include "negotiator/negotiate.h"
#include "negotiator/pool/pool.h"

namespace parley::negotiator {

// Decides on a pool that has been read, from a snapshot or from an index. It moves the reading's
// warnings into the plan.
Plan run_cycle(const Pool& pool, const accountant::Standings& standings, const Reading& reading,
               const Options& options);

}  // namespace parley::negotiator
