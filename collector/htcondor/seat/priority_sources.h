#pragma once

#include <string>
#include <vector>

#include "collector/htcondor/seat/errands.h"
#include "collector/htcondor/seat/shadow.h"

namespace parley::seat {

// What can be had of another negotiator's priorities, the oldest first. The collector knows only
// the submitters who have jobs, so the negotiator and its file are asked too. A source that fails
// is a warning.
std::vector<Inheritance> find_priorities(const TheirAds& theirs, const Errands& errands,
                                         const std::string& accountant_log,
                                         const config::Policy& policy, Warnings& warnings);

}  // namespace parley::seat
