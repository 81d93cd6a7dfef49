#pragma once

#include <cstdint>

#include "tests/negotiator/oracle/pool.h"

namespace parley::negotiator::oracle {

// The pool with racks, taints, images, classes and profiles, jobs that ask for them, and a running
// job in most claimed slots. Each seed uses only some of the rules.
Pool with_placement(const Pool& pool, std::uint64_t seed);

}  // namespace parley::negotiator::oracle
