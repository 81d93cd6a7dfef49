#pragma once

#include <span>
#include <vector>

#include "collector/htcondor/decision.h"

namespace parley::htcondor {

// A match of a plan, tied to the survey.
struct Placed {
  accountant::Match match;
  negotiator::Grant grant;
  std::size_t job = 0;               // a place in Survey::jobs
  std::size_t machine = 0;           // in Survey::machines
  std::vector<std::size_t> victims;  // likewise

  bool is_carved() const { return !grant.piece.empty(); }
  Piece piece() const { return {grant.piece, match.weight, grant.concurrency_limits}; }
  double amount(classad::Name resource) const;
  // Whether one schedd could carve both for one submitter, this from the other's leftovers.
  bool can_follow(const Placed& first) const;
};

// Takes the plan's matches and grants, in their order.
std::vector<Placed> take_matches(negotiator::Plan& plan, const Survey& survey);

// The survey's slots as they will be once the matches have started.
std::vector<negotiator::Machine> slots_after(std::span<const Placed> matches, const Survey& survey);

std::size_t claim_ids_of(const Survey& survey, std::size_t machine);

}  // namespace parley::htcondor
