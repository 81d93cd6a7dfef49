#pragma once

#include "collector/htcondor/survey.h"

namespace parley::htcondor {

inline constexpr std::size_t kMostJobsOfSchedd = 2'000'000;

// Reads a resource request as a schedd sent it. Throws Error if it names no job.
Request read_request(classad::Ad ad, std::string schedd, std::string submitter);

// Adds one schedd's requests, which are in order of submitter and queue, and the jobs that they
// stand for. The jobs of a request share its ad, so each costs some hundred bytes.
void add_requests(Survey& survey, std::vector<Request> requests);

}  // namespace parley::htcondor
