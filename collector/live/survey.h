#pragma once

#include "collector/live/pool.h"
#include "negotiator/rebalance.h"

namespace parley::live {

// Who runs where, copied so that a rebalancing can be worked out on another thread.
class Survey {
 public:
  Survey(const Pool& pool, negotiator::Commitments commitments, std::int64_t now);

  // For Pool::dismiss.
  ClaimId last_claim() const { return last_claim_; }
  negotiator::Rebalancing rebalance(const negotiator::RebalanceOptions& options) const;

 private:
  std::string schedd_;
  config::Policy policy_;
  negotiator::Commitments commitments_;
  std::int64_t now_;
  ClaimId last_claim_ = 0;
  std::vector<SlotView> slots_;
  std::vector<JobRecord> jobs_;
};

}  // namespace parley::live
