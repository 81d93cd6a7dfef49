#pragma once

#include <unordered_set>

#include "collector/htcondor/placed.h"

namespace parley::htcondor {

using MachineNames = std::unordered_set<std::string_view>;

// A partitionable slot with one claim id can go to one submitter in a cycle, but a plan mixes
// submitters on a machine. This has the negotiator place the jobs of such machines again, each
// submitter apart from the others. As no other job takes part, nobody gets more than was planned.
// A job that finds no machine this time is left out. The `held` machines stay as planned.
// Returns whether it changed anything.
bool regroup(std::vector<Placed>& matches, const Survey& survey, config::Policy policy,
             const accountant::Standings& standings, const MachineNames& held);

}  // namespace parley::htcondor
