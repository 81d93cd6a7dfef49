#pragma once

#include <span>
#include <string>

#include "config/policy.h"
#include "negotiator/snapshot.h"

namespace parley::htcondor {

// The attributes of a job that a cycle on these slots may read, in order and with commas between.
// A schedd takes jobs for alike if they agree in these and in all that these refer to, and sends no
// others. So one too few would misjudge jobs, and one too many may split them into single requests.
std::string significant_attributes(std::span<const negotiator::Machine> machines,
                                   const config::Policy& policy);

}  // namespace parley::htcondor
