#pragma once

#include <vector>

#include "tools/simulator/outcome.h"

namespace parley::simulator {

// In weighted seconds.
struct Promise {
  double promised = 0;
  double due = 0;  // the promise, as far as running and waiting jobs could have used it
};

struct Promises {
  std::vector<Promise> groups;      // by GroupId
  std::vector<Promise> submitters;  // as in the outcome
};

// A group is promised its quota. At each moment its own quota is divided among its submitters that
// have jobs, in inverse proportion to their factors. Jobs that never ran count for nothing.
Promises promises_of(const Outcome& outcome, const config::Policy& policy);

}  // namespace parley::simulator
