#pragma once

#include <string>
#include <vector>

#include "collector/htcondor/settings.h"
#include "collector/htcondor/survey.h"
#include "negotiator/negotiate.h"

namespace parley::htcondor {

// What one job takes.
struct Piece {
  std::vector<classad::Attribute> amounts;  // such as Cpus = 2; empty for a whole slot
  double weight = 0;
  std::string concurrency_limits;
};

// One claim id for a schedd, and what it is to make of it.
struct Offer {
  std::size_t request = 0;  // a place in Survey::requests
  std::size_t machine = 0;  // in Survey::machines: the slot whose claim id goes out
  // The first is for `request`. The schedd carves the others from the leftovers.
  std::vector<Piece> pieces;
  std::vector<std::string> victims;         // dynamic slots that the startd must end to make room
  std::vector<classad::Attribute> changes;  // to the slot's ad, as the schedd is to get it
};

struct Refusal {
  std::size_t request = 0;
  std::string text;  // for `condor_q -better-analyze`
};

struct Decision {
  // Only the matches that the daemons can carry out now, with their grants. It suits the survey's
  // snapshot, for the ledger and for `why`.
  negotiator::Plan plan;
  std::vector<Offer> offers;  // in order of request
  std::vector<Refusal> refusals;
  // Matches that must wait for a machine's next claim id. If any, run the next cycle soon.
  std::size_t deferred = 0;
};

// Runs the negotiator at the survey's time, and fits its plan to what schedds and startds can do.
// It touches no file, socket or clock.
Decision decide(const Survey& survey, const config::Policy& policy,
                const accountant::Standings& standings, const Settings& settings,
                const std::vector<negotiator::Hold>& holds = {}, negotiator::Options options = {});

}  // namespace parley::htcondor
