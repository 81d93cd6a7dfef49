#pragma once

#include "accountant/cycle.h"
#include "negotiator/pool/ad_cursor.h"
#include "negotiator/search/job_queues.h"

// Puts the cycle's decisions in the words of the record.
namespace parley::negotiator {

// `slots` is any cursor; it is moved to each victim.
accountant::Match describe_match(const Matching& matching, const Choice& choice, AdCursor& slots,
                                 std::int64_t now);

Grant describe_grant(const Matching& matching, const Offer& offer, Pass pass);

// Fills the cycle's groups, submitters and limits.
void describe_shares(const Matching& matching, accountant::Cycle& cycle);

}  // namespace parley::negotiator
