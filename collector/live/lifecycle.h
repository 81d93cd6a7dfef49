#pragma once

#include "collector/live/queue.h"
#include "collector/live/settings.h"

namespace parley::live {

// The steps of a job's life. Each adds what it means to a Change, and alters nothing else.
class Lifecycle {
 public:
  Lifecycle(const Queue& queue, const Settings& settings, std::int64_t now)
      : queue_(&queue), settings_(&settings), now_(now) {}

  Change& change() { return change_; }

  // `claim` is the job's, if it has one.
  void remove(JobKey key, const SharedClaim& claim, const std::string& reason);
  // Only an admin releases a job that is held `firmly`.
  void hold(JobKey key, const SharedClaim& claim, const std::string& reason, bool firmly);
  void stop_overrun(JobKey key, const SharedClaim& claim, std::int64_t max_runtime);
  void release(JobKey key, const std::string& reason);
  void edit(JobKey key, const SharedClaim& claim, const classad::Ad& changes);

  // The job waits again, once its processes are gone. The claim must not be stopping.
  void requeue(const SharedClaim& claim, const std::string& cause);
  // The same, and the run is recorded as lost.
  void dismiss(const SharedClaim& claim, accountant::EvictionRule rule, const std::string& cause);
  void start(const Claim& claim, std::int64_t time);
  // The result's times are on the server's clock.
  void finish(const SharedClaim& claim, const protocol::Result& result);
  // It ended with no word of how.
  void lose(const SharedClaim& claim, std::int64_t time);

 private:
  void set_status(classad::Ad& ad, JobStatus status) const;
  void set_held(classad::Ad& ad, std::int64_t code, const std::string& reason) const;
  // Returns whether the job's processes may still be there.
  bool withdraw(const SharedClaim& claim, protocol::StopCause cause, const std::string& reason);
  void note_vacating(classad::Ad& ad, const std::string& cause) const;
  void end(const SharedClaim& claim, std::int64_t time);
  void after_run(JobKey key, classad::Ad ad);
  void depart(JobKey key, classad::Ad ad, std::int64_t time);

  const Queue* queue_;
  const Settings* settings_;
  std::int64_t now_;
  Change change_;
};

}  // namespace parley::live
