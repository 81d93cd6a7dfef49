#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "negotiator/pool/pool.h"

namespace parley::negotiator {

struct RunningJob {
  QueuedJob queued;
  classad::Value remote_host;
  config::GroupId group = config::kRootGroup;
  std::optional<double> started;
  std::optional<double> max_runtime;
};

// The jobs that say where they run, in no order.
class RunningJobs {
 public:
  void add(RunningJob job);

  // Does nothing if no running job has that place.
  void forget(std::size_t place);

  std::span<const RunningJob> all() const { return jobs_; }
  bool any_has_terms() const { return with_terms_ > 0; }

  // The job in that slot, if it is the only one there to declare a MaxRuntime.
  const RunningJob* timed_job_in(const std::string& slot) const;

 private:
  std::vector<RunningJob> jobs_;
  std::vector<std::uint32_t> index_at_;                      // by place
  std::unordered_multimap<std::string, std::size_t> timed_;  // places, by slot
  std::size_t with_terms_ = 0;
};

}  // namespace parley::negotiator
