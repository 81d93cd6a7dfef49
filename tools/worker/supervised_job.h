#pragma once

#include <optional>
#include <string>

#include <sys/types.h>

#include "tools/worker/launch.h"
#include "tools/worker/messages.h"

namespace parley::worker {

// The worker's hold on one supervisor.
class SupervisedJob {
 public:
  // Throws Error if the supervisor cannot be started.
  SupervisedJob(const std::string& worker, const Launch& launch, const Directive& first);
  SupervisedJob(const SupervisedJob&) = delete;
  SupervisedJob& operator=(const SupervisedJob&) = delete;
  // Waits for the supervisor, which first ends the job if it still runs.
  ~SupervisedJob();

  void direct(const Directive& directive) const { send_message(channel_.get(), directive); }

  // Readable when report() may have something.
  int descriptor() const { return channel_.get(); }
  // Nothing while the job has processes.
  std::optional<Report> report();

 private:
  pid_t supervisor_ = 0;
  Descriptor channel_;
  std::optional<Report> report_;
};

// Whether a worker of this name died on this host, and its jobs are still ending.
bool has_orphaned_jobs(const std::string& worker);

}  // namespace parley::worker
