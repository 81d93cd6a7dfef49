#pragma once

#include <optional>
#include <span>
#include <vector>

#include "negotiator/promised/tenants.h"

namespace parley::negotiator {

// A machine that is closed to all but one wide job, and to jobs that would end before it is ready.
struct HeldHost {
  SlotId host = kNone;
  JobIndex job = kNone;  // kNone once the hold is over
  SubmitterId submitter = kNone;
  std::int64_t since = 0;
  std::optional<double> ready_at;
  double cost = 0;  // of the job
};

// The part of a capped group's quota that its held jobs will need, beyond what the group's jobs on
// those machines give back.
struct KeptQuota {
  double weight = 0;
  double needed_at = kInfinity;
};

// How soon a partitionable slot is likely to have room for a piece.
struct Outlook {
  double seconds = 0;
  std::optional<double> ready_at;  // if the jobs in the way declare their run times
};

// The holds of this cycle.
class HeldRoom {
 public:
  // Takes over the holds of the last cycle whose machine and idle job are still there.
  HeldRoom(Matching& matching, const Reading& reading);

  bool any() const { return !holds_.empty(); }
  std::span<HeldHost> all() { return holds_; }

  // Null if the host is open to all.
  const HeldHost* on(SlotId host) const {
    return any() && index_on_[host] != kNone ? &holds_[index_on_[host]] : nullptr;
  }
  // Only before any other job has been refused for it.
  void open(HeldHost& hold);

  // Call the first once the holds have been reviewed, and the second after the last pass.
  void keep_quota();
  void release_quota() { kept_.clear(); }
  KeptQuota kept_in(BranchId branch) const {
    return branch < kept_.size() ? kept_[branch] : KeptQuota{};
  }

  Outlook outlook(SlotId host, const Amounts& piece);

 private:
  Matching& matching_;
  double now_;
  std::vector<HeldHost> holds_;
  std::vector<std::uint32_t> index_on_;  // by slot
  std::vector<KeptQuota> kept_;          // by branch
};

}  // namespace parley::negotiator
