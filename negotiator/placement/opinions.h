#pragma once

#include <span>
#include <vector>

#include "negotiator/placement/neighbours.h"
#include "negotiator/placement/rule.h"

namespace parley::negotiator {

// The circles through which other jobs bar or draw one shape. More appear as jobs are placed.
class Opinions {
 public:
  explicit Opinions(const Applicant& job) : job_(job) {}

  std::span<Circle* const> current();

 private:
  Applicant job_;
  std::size_t opinions_seen_ = 0;
  std::vector<Circle*> circles_;
};

}  // namespace parley::negotiator
