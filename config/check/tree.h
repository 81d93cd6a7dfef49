#pragma once

#include <optional>
#include <vector>

#include "config/check/reading.h"

namespace parley::config {

// What the negotiator makes of a pool's machines.
struct PoolFigures {
  std::vector<double> quotas;      // effective, in the policy's order
  std::optional<double> lightest;  // the least that any match could cost
};

// Finds groups and quotas that will not do what they seem to. `list` is GROUP_NAMES.
void check_tree(const Reading& reading, const Setting<std::string>& list,
                const std::optional<PoolFigures>& pool, Findings& findings);

}  // namespace parley::config
