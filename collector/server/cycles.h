#pragma once

#include <atomic>
#include <chrono>

#include "collector/live/pool.h"
#include "collector/server/cycle_log.h"
#include "collector/server/side_thread.h"

namespace parley::server {

// Runs the pool's cycles on a thread of their own. Call it on the server's thread alone.
//
// A cycle that a job or a free slot waits for starts at once. The others, for newer ads or for the
// interval, rest between them, and are given up as soon as one of the first kind is wanted.
//
// A cycle records why jobs wait if that is cheap. If not, only so many do that it takes a hundredth
// of the time, or a tenth while somebody asks; and few enough of the first kind that the 99th
// percentile of their delay stays as it is.
class Cycles {
 public:
  // `ended` is called after each cycle.
  Cycles(live::Pool& pool, http::Server& server, std::function<void()> ended);
  ~Cycles() { give_up_ = true; }

  // Call it whenever the pool may have changed.
  void consider();

  const CycleLog& log() const { return log_; }

  // Those of the last cycle that recorded any. Never null.
  const live::SharedReasons& reasons() const { return reasons_; }
  // Calls `then`, which must not throw, once reasons() takes in all that has happened so far; or
  // once the cycle for that has failed.
  void when_explained(std::function<void()> then);

 private:
  using Clock = std::chrono::steady_clock;
  using Askers = std::vector<std::function<void()>>;

  struct Result {
    negotiator::Plan plan;
    live::SharedReasons reasons;
    Clock::duration explaining{};
  };

  bool may_explain(bool urgent) const;
  void start(bool urgent);
  Result negotiate(live::CycleInput input, bool explain);
  void finish(const std::exception_ptr& fault);
  void take_in(Result result, Clock::duration took);

  live::Pool& pool_;
  http::Server& server_;
  std::function<void()> ended_;
  bool urgent_ = false;
  bool timer_set_ = false;
  Clock::time_point began_;
  Clock::time_point rested_at_;

  CycleLog log_;

  live::SharedReasons reasons_ = std::make_shared<const live::Reasons>();
  bool reasons_are_old_ = true;
  Clock::time_point explained_at_;
  Clock::duration explaining_{};        // what it took then
  Clock::duration explaining_cycle_{};  // and the whole of that cycle
  Askers askers_;
  std::size_t askers_served_ = 0;  // the first few, by the cycle under way

  std::atomic<bool> give_up_ = false;
  live::Matchmaker matchmaker_;  // These two are the thread's while it is busy.
  Result result_;
  SideThread thread_;
};

}  // namespace parley::server
