#pragma once

#include "collector/htcondor/placed.h"

namespace parley::htcondor {

// Finds a claim id for each match, and takes from `matches` those for which there is none in this
// cycle. Returns the offers in order of request.
std::vector<Offer> make_offers(std::vector<Placed>& matches, const Survey& survey,
                               const Settings& settings);

}  // namespace parley::htcondor
