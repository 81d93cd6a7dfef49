#pragma once

#include <span>
#include <string>
#include <string_view>

#include "classad/support/phrases.h"
#include "negotiator/why/diagnosis.h"

// The parts that sentences share.
namespace parley::negotiator::why {

// "ana (8), bo (4) and 2 more".
std::string listed(std::span<const Holding> holdings);
// "physics is at 40 of 40".
std::string usage_of(const accountant::GroupShare& group);
// What keeps jobs waiting, to follow "because".
std::string cause_of(const Waiting& waiting);
// The clause or two that leave no candidate, after a colon. `shortage` leads "enough Memory".
std::string culprit_in(const Sifting& sifting, std::string_view shortage);

}  // namespace parley::negotiator::why
