#pragma once

#include <cstdint>
#include <vector>

#include "negotiator/share/shares.h"

namespace parley::negotiator {

// All groups in the ascending order of GROUP_SORT_EXPR, which must be set.
std::vector<config::GroupId> sort_groups(const config::Policy& policy, const Shares& shares,
                                         std::int64_t now);

}  // namespace parley::negotiator
