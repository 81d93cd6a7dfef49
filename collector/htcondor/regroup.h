#pragma once

#include "collector/htcondor/placed.h"

namespace parley::htcondor {

// A partitionable slot with one claim id can go to one submitter in a cycle, but a plan mixes
// submitters on a machine. This has the negotiator place the jobs of such machines again, each
// submitter apart from the others. As no other job takes part, nobody gets more than was planned.
// A job that finds no machine this time is left out. Returns whether it changed anything.
bool regroup(std::vector<Placed>& matches, const Survey& survey, config::Policy policy,
             const accountant::Standings& standings, std::span<const negotiator::Hold> holds);

}  // namespace parley::htcondor
