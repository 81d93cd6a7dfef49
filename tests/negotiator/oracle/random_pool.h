#pragma once

#include <cstdint>
#include <string>

#include "tests/negotiator/oracle/pool.h"

namespace parley::negotiator::oracle {

struct Recipe {
  int machines = 8;  // between half this and this; a partitionable one brings its dynamic slots
  int clusters = 10;
  int jobs_per_cluster = 6;
  // No expression is odd or reads what the cycle changes, so the pool can be run for many cycles.
  bool steady = false;
  std::string knobs;       // these override the random ones
  bool placement = false;  // It uses the rules of docs/placement.md.
};

// A pool that is hard on a negotiator that caches. Equal arguments give equal pools.
Pool random_pool(std::uint64_t seed, const Recipe& recipe = {});

// The same pool, with its slots and jobs in another order.
Pool shuffled(Pool pool, std::uint64_t seed);

}  // namespace parley::negotiator::oracle
