#pragma once

#include <optional>
#include <span>

#include "negotiator/cycle/job_queues.h"

namespace parley::negotiator {

// At the start of a cycle: returns the match if the hold's job now fits its machine. Opens the
// machine then, and if the hold can no longer help.
std::optional<Choice> review_hold(Matching& matching, JobQueues& queues, HeldHost& hold);

// At the end of a cycle: puts in the plan the holds that go on, and new ones for the wide jobs that
// come before all who would take a machine's room bit by bit. It charges each to its submitter, so
// the shares must have been reported.
void grant_holds(Matching& matching, std::span<const SubmitterId> submitters, Plan& plan);

}  // namespace parley::negotiator
