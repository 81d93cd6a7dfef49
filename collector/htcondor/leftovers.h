#pragma once

#include <optional>
#include <vector>

#include "classad/ad.h"

// A schedd that has claimed a piece of a partitionable slot gets the leftovers from the startd,
// with a new claim id, and carves on for the same submitter without asking the negotiator. It
// copies two attributes from the match's ad to each leftover ad, and starts nothing on a slot that
// they reserve for somebody else. Since they may be expressions, they can say when to stop.
namespace parley::htcondor {

// Those attributes. The schedd carves on while the slot has `least_cores`; if empty, not at all.
// They leave the reuse of the dynamic slots' claims as it is.
std::vector<classad::Attribute> leftover_fence(const classad::Ad& slot,
                                               std::optional<double> least_cores);

}  // namespace parley::htcondor
