#pragma once

#include <deque>
#include <vector>

#include "negotiator/placement/topology.h"
#include "negotiator/pool/running_jobs.h"

namespace parley::negotiator {

using ResidentId = std::uint32_t;

// A job that runs in the pool, or that this cycle has placed there.
struct Resident {
  const Job* job = nullptr;
  const Terms* terms = nullptr;
  config::GroupId group = config::kRootGroup;
  SlotId host = kNone;
  SlotId claim = kNone;  // the slot that it holds, if the snapshot shows one
  std::optional<double> started;
  bool present = true;  // false once it is on its way out
};

// Who runs where. The running jobs are looked up when first asked for, which most cycles never do.
class Residents {
 public:
  Residents(const Pool& pool, Topology& topology) : pool_(pool), topology_(topology) {}

  // The running jobs in the order of their ids, then the newcomers.
  std::deque<Resident>& all();
  Resident& operator[](ResidentId id) { return residents_[id]; }

  // kNone if no job of the snapshot says that it runs in this claimed slot.
  ResidentId in(SlotId claim) {
    all();
    return by_claim_[claim];
  }

  ResidentId add(const Resident& newcomer);

 private:
  const Pool& pool_;
  Topology& topology_;
  bool found_ = false;
  std::deque<Resident> residents_;
  std::vector<ResidentId> by_claim_;
};

}  // namespace parley::negotiator
