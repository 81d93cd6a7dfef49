#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "negotiator/pool/read_jobs.h"

namespace parley::negotiator {

// What has been read of a pool's jobs, idle and running. Jobs can be added and taken out.
class JobTable {
 public:
  // Reads `count` more jobs; `job_at` is called on any thread. Returns the places of those whose
  // reading depended on the time.
  std::vector<std::size_t> read(std::size_t count, const JobAt& job_at, const Reading& reading);

  // Takes out the jobs at these places, without touching them.
  void forget(std::span<const std::size_t> places);

  const QueuesByName& queues() const { return queues_; }
  const RunningJobs& running() const { return running_; }
  const NameSet& names() const { return names_; }

 private:
  void add(JobBatch& batch, std::size_t room_to_add);

  QueuesByName queues_;
  std::vector<QueuesByName::value_type*> queue_at_;     // by place
  std::vector<std::shared_ptr<const Terms>> terms_at_;  // by place
  RunningJobs running_;
  NameSet names_;
  std::uint64_t jobs_read_ = 0;
};

}  // namespace parley::negotiator
