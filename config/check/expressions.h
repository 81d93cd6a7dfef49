#pragma once

#include "config/check/finding.h"
#include "config/policy.h"

namespace parley::config {

// Finds policy expressions that parse, but can never say what they seem to.
void check_expressions(const Policy& policy, Findings& findings);

}  // namespace parley::config
