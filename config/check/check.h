#pragma once

#include "config/check/reading.h"
#include "config/check/tree.h"

namespace parley::config {

// Looks at the policy beside the pool's ads. It may add findings, and gives the pool's figures if
// it has machines.
using PoolInspector = std::function<std::optional<PoolFigures>(const Policy&, Findings&)>;

// All that may surprise in a configuration, in no order. An invalid knob is a finding, and the rest
// is checked as if it were not set.
Findings check_configuration(const Configuration& configuration,
                             std::span<const KnobConsumer> consumers,
                             const PoolInspector& inspect_pool);

}  // namespace parley::config
