#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "collector/server/served_pool.h"
#include "collector/server/side_thread.h"

namespace parley::server {

// Gathers a pool's figures on a thread of their own. However many people watch, a large pool is
// gathered only once in a while: its figures serve a second for each 25,000 jobs and slots.
class FigureSource {
 public:
  // Gets the figures, or else null and what went wrong.
  using Use = std::function<void(const Figures*, const std::exception_ptr&)>;

  FigureSource(ServedPool& pool, http::Server& server) : pool_(pool), thread_(server) {}

  // This and `use`, which must not throw, run on the server's thread.
  void get(Use use);

 private:
  using Clock = std::chrono::steady_clock;

  void gather();
  void finish(const std::exception_ptr& fault);
  void ask_for_reasons();

  ServedPool& pool_;
  std::vector<std::pair<Clock::time_point, Use>> askers_;
  Clock::time_point good_until_;  // for those who asked by then
  bool asked_for_reasons_ = false;
  Figures figures_;  // the thread's while it is busy
  SideThread thread_;
};

}  // namespace parley::server
