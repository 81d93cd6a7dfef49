#pragma once

#include "negotiator/placement/neighbours.h"
#include "negotiator/placement/rule.h"

namespace parley::negotiator {

// The figures behind one spread constraint of one job.
struct SpreadCount {
  SpreadCount(const Applicant& job, const config::Spread& spread);

  // The count in the emptiest eligible domain.
  std::int32_t least() const;

  Circle& circle;
  const Tally& tally;   // on the eligible hosts
  std::size_t domains;  // that have an eligible host
  std::int32_t self;    // 1 if the selector picks the job itself
};

}  // namespace parley::negotiator
