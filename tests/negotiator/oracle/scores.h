#pragma once

#include <map>

#include "tests/negotiator/oracle/filters.h"

namespace parley::negotiator::oracle {

// Whether the job asks for placement, or some rule would score machines for it anyway.
bool puts_free_room_first(const Outlook& outlook);

// The weighted sum of each host's scores, which are relative to the others.
std::map<std::size_t, int> total_scores(const Outlook& outlook,
                                        const std::vector<std::size_t>& hosts);

// The image score, if the profile gives it no weight; else 0.
int tie_breaking_score(const Outlook& outlook, std::size_t host);

}  // namespace parley::negotiator::oracle
