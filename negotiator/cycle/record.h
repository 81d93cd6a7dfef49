#pragma once

#include "accountant/cycle.h"
#include "negotiator/cycle/job_queues.h"

// Puts the cycle's decisions in the words of the record.
namespace parley::negotiator {

accountant::Match describe_match(const Matching& matching, const Choice& choice,
                                 classad::Evaluator& evaluator, std::int64_t now);

Grant describe_grant(const Matching& matching, const Offer& offer, Pass pass);

// Fills the cycle's groups, submitters and limits.
void describe_shares(const Matching& matching, accountant::Cycle& cycle);

}  // namespace parley::negotiator
