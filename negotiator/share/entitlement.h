#pragma once

#include <map>
#include <string>

#include "accountant/standings.h"

namespace parley::negotiator {

using WeightBySubmitter = std::map<std::string, double, std::less<>>;

// The shares that cycles steer towards: what each submitter would get of an empty pool in which
// every job is small and fits every slot. `wanted` is all that they would run.
WeightBySubmitter entitlements(const WeightBySubmitter& wanted, double pool_size,
                               const config::Policy& policy,
                               const accountant::Standings& standings);

}  // namespace parley::negotiator
