#pragma once

#include <functional>
#include <optional>
#include <string>

#include "collector/htcondor/seat/sighting.h"
#include "negotiator/why/why.h"

namespace parley::seat {

// Asks the schedd at an address for the job's whole ad. With no proc, it is the cluster's first
// idle job, or else its first.
using JobFinder = std::function<std::optional<classad::Ad>(
    const std::string& address, std::int64_t cluster, std::optional<std::int64_t> proc)>;

// As negotiator::why::answer, of the sighting's cycle. A schedd offers a run of like jobs under the
// id of the first, so it is asked which run a job is in. What is not there is a live::Refusal.
std::string answer(const Sighting& sighting, const negotiator::why::Question& question,
                   const JobFinder& find_job);

}  // namespace parley::seat
