#pragma once

#include <memory>

#include "collector/htcondor/seat/accounting_ads.h"
#include "collector/htcondor/survey.h"
#include "collector/server/figures.h"
#include "negotiator/plan.h"

namespace parley::seat {

// One cycle: what it found, was given and decided. It holds no secret and never changes, so any
// thread may read it.
struct Sighting {
  htcondor::Survey survey;
  SharedPolicy policy;
  accountant::Standings standings;
  negotiator::Plan plan;
};
using SharedSighting = std::shared_ptr<const Sighting>;

// The claimed slots, and those that the plan matched.
std::vector<Holding> holdings_of(const Sighting& sighting);

// Fills in the jobs and machines, and sums up. Running jobs are known only by their slots, and held
// ones only by their number.
void take_census(const SharedSighting& sighting, accountant::Accounts accounts,
                 server::Figures& figures);

// The job that a slot's ad says it runs. The schedd is a view of the ad.
std::optional<negotiator::JobId> job_on(const classad::Ad& slot);

}  // namespace parley::seat
