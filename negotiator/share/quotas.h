#pragma once

#include <vector>

#include "config/policy.h"

// What each group is promised.
namespace parley::negotiator {

struct Quota {
  double whole = 0;  // with its subgroups
  double own = 0;    // what its children are not promised
};

// Each group's effective quota, in the policy's order.
std::vector<Quota> divide_pool(const config::Policy& policy, double pool_size);

}  // namespace parley::negotiator
