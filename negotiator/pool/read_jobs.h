#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "negotiator/pool/pool.h"
#include "negotiator/pool/running_jobs.h"

namespace parley::negotiator {

struct IdleJob {
  QueuedJob queued;
  double priority = 0;
  double order = 0;  // by its profile
  double queued_at = 0;
  std::int64_t cluster = 0;  // These two save a sort from following the pointer.
  std::int64_t proc = 0;
  double demand = 0;
};

// What has been read of a pool's jobs. Each job has a place, which is the caller's number for it.
class IdleJobs {
 public:
  using Queues = std::map<std::string, std::vector<IdleJob>, std::less<>>;

  // Reads `count` more jobs; `job_at` gives the nth and its place, and is called on any thread.
  // Returns the places of those whose reading depended on the time.
  std::vector<std::size_t> read(std::size_t count,
                                const std::function<QueuedJob(std::size_t)>& job_at,
                                const Reading& reading);
  // Takes out the jobs at these places, without touching them.
  void forget(std::span<const std::size_t> places);

  // Each submitter's jobs, in queue order.
  const Queues& queues() const { return queues_; }
  const RunningJobs& running() const { return running_; }
  const NameSet& names() const { return names_; }

 private:
  Queues queues_;
  std::vector<Queues::value_type*> queue_at_;           // by place
  std::vector<std::shared_ptr<const Terms>> terms_at_;  // by place
  RunningJobs running_;
  NameSet names_;
  std::uint64_t jobs_read_ = 0;
};

// "ana" becomes "ana@domain". A name that has a domain keeps it.
std::string with_domain(std::string_view name, std::string_view domain);

}  // namespace parley::negotiator
