#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "collector/live/records.h"
#include "negotiator/index.h"

namespace parley::live {

// Why the jobs that one cycle left waiting do so. It never changes, so any thread may read it.
class Reasons {
 public:
  struct Entry {
    JobKey job;
    std::size_t waiting = 0;  // a place in plan().waiting
  };

  Reasons() = default;
  // Takes Plan::waiting out of a plan that the index has just made.
  Reasons(negotiator::Plan& plan, const negotiator::Index& index);

  // Null for a job that the cycle did not leave waiting. One that it did may since have started.
  const negotiator::Waiting* of(JobKey job) const;
  // Of jobs. A reason that none has is absent.
  const std::map<negotiator::Reason, std::size_t>& counts() const { return counts_; }

  std::span<const Entry> entries() const { return entries_; }  // by job
  // Its time, shares, limits, holds and reasons; but no matches, and Waiting::jobs is empty.
  const negotiator::Plan& plan() const { return plan_; }

 private:
  negotiator::Plan plan_;
  std::vector<Entry> entries_;
  std::map<negotiator::Reason, std::size_t> counts_;
};

using SharedReasons = std::shared_ptr<const Reasons>;

}  // namespace parley::live
