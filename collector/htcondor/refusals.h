#pragma once

#include "collector/htcondor/decision.h"

namespace parley::htcondor {

// One for each of a submitter's autoclusters that has jobs left waiting, in order of request.
std::vector<Refusal> list_refusals(const Survey& survey, const negotiator::Plan& plan);

}  // namespace parley::htcondor
