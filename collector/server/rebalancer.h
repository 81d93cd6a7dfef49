#pragma once

#include <functional>

#include "collector/live/survey.h"
#include "collector/server/cycles.h"

namespace parley::server {

// Works out rebalancings on a thread of its own, and carries them out. Call it on the server's
// thread alone.
class Rebalancer {
 public:
  // Gets the dismissals that still held, or what was thrown. It must not throw.
  using Done = std::function<void(const negotiator::Rebalancing&, const std::exception_ptr&)>;

  // `ended` is called after each pass.
  Rebalancer(live::Pool& pool, http::Server& server, const Cycles& cycles,
             std::function<void()> ended);

  void run(const negotiator::RebalanceOptions& options, bool dry_run, Done done);
  // Starts a pass if REBALANCE_INTERVAL has gone by.
  void tick(std::int64_t now);

 private:
  live::Pool& pool_;
  const Cycles& cycles_;
  std::function<void()> ended_;
  std::int64_t last_pass_;
  SideThread thread_;
};

}  // namespace parley::server
