#pragma once

#include <atomic>
#include <chrono>

#include "collector/live/pool.h"
#include "collector/server/side_thread.h"

namespace parley::server {

// Runs the pool's cycles on a thread of their own.
//
// A cycle that a job or a free slot waits for starts at once. The others, for newer ads or for the
// interval, rest between them, and are given up as soon as one of the first kind is wanted.
class Cycles {
 public:
  // `ended` is called after each cycle.
  Cycles(live::Pool& pool, http::Server& server, std::function<void()> ended);
  ~Cycles() { give_up_ = true; }

  // Call it whenever the pool may have changed.
  void consider();

 private:
  using Clock = std::chrono::steady_clock;

  void start(bool urgent);
  void finish(const std::exception_ptr& fault);

  live::Pool& pool_;
  http::Server& server_;
  std::function<void()> ended_;
  bool urgent_ = false;
  bool timer_set_ = false;
  Clock::time_point began_;
  Clock::time_point rested_at_;

  std::atomic<bool> give_up_ = false;
  live::Matchmaker matchmaker_;  // These two are the thread's while it is busy.
  negotiator::Plan plan_;
  SideThread thread_;
};

}  // namespace parley::server
