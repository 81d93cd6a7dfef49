#pragma once

#include <map>
#include <memory>
#include <vector>

#include "collector/live/records.h"
#include "negotiator/index.h"

namespace parley::live {

// Why the jobs that one cycle left waiting do so. It never changes, so any thread may read it.
class Reasons {
 public:
  // What the cycle was given besides ads and the policy.
  struct Given {
    accountant::Standings standings;
    negotiator::Commitments commitments;
  };

  Reasons() = default;
  // Takes Plan::waiting out of a plan that the index has just made.
  Reasons(negotiator::Plan& plan, const negotiator::Index& index, Given given);

  // Null for a job that the cycle did not leave waiting. One that it did may since have started.
  const negotiator::Waiting* of(JobKey job) const;
  // Null too if the ad, as Pool::shown gives it, says that the job no longer wants a slot.
  const negotiator::Waiting* of(const classad::Ad& job) const;
  // Of jobs. A reason that none has is absent.
  const std::map<negotiator::Reason, std::size_t>& counts() const { return counts_; }

  const Given& given() const { return given_; }
  // Its time, shares, limits, holds and reasons; but no matches, and Waiting::jobs is empty.
  const negotiator::Plan& plan() const { return plan_; }

 private:
  struct Entry {
    JobKey job;
    std::size_t waiting = 0;  // a place in plan_.waiting
  };

  Given given_;
  negotiator::Plan plan_;
  std::vector<Entry> entries_;  // by job
  std::map<negotiator::Reason, std::size_t> counts_;
};

using SharedReasons = std::shared_ptr<const Reasons>;

}  // namespace parley::live
