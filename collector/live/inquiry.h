#pragma once

#include "collector/live/pool.h"
#include "negotiator/why/why.h"

namespace parley::live {

// A question, with a copy of all that it takes to answer it on another thread.
class Inquiry {
 public:
  Inquiry(const Pool& pool, SharedReasons reasons, negotiator::why::Question question);

  // Whether it is about a job that has left the queue. If so, tell it how the job ended.
  bool lacks_job() const { return lacks_job_; }
  bool is_about(const accountant::FinishedJob& job) const;
  void add(const accountant::FinishedJob& job);

  // As negotiator::why::answer, but what is not there is a Refusal.
  std::string answer() &&;

 private:
  negotiator::Plan plan() const;

  negotiator::why::Question question_;
  SharedReasons reasons_;
  std::string schedd_;
  config::Policy policy_;
  std::vector<SlotView> slots_;
  std::vector<JobRecord> jobs_;  // those that want or have a slot, and those asked about
  bool lacks_job_ = false;
};

}  // namespace parley::live
