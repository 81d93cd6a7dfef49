#pragma once

#include <string>

#include "classad/ad.h"
#include "config/policy.h"

// What Parley can do in a pool of its own, but HTCondor's daemons cannot carry out. A schedd says
// nothing of its running jobs, starts each job by itself, and reuses a claim for any job that fits.
namespace parley::htcondor {

// Why the job must be refused; empty if it need not be.
std::string impossible_wish(const classad::Ad& job);

// The policy without such parts, and a warning for each.
config::Policy possible_policy(config::Policy policy, Warnings& warnings);

}  // namespace parley::htcondor
