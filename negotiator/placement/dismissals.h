#pragma once

#include "negotiator/match/matching.h"

namespace parley::negotiator {

Dismissal dismissal_of(const Matching& matching, const Resident& resident, std::string cause);

// Adds the running jobs that a taint drives off by now to the plan, and says when the next is due.
// They keep their room, and count where they are, until they have gone.
void dismiss_for_taints(Matching& matching, Plan& plan);

}  // namespace parley::negotiator
