#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "collector/htcondor/seat/cadence.h"

namespace parley::seat {

enum class CycleEnd { done, more_to_do, awaits_claim_ids, not_run };

// Runs cycles at their cadence, on a thread of its own. Thread-safe.
class Pacer {
 public:
  explicit Pacer(const Cadence& cadence) : cadence_(cadence) {}

  // The first cycle begins at once. `cycle` must not throw.
  void start(std::function<CycleEnd()> cycle);
  // Waits for the cycle under way.
  void stop() { thread_ = {}; }

  // For a cycle that begins after this call, as soon as the cadence allows.
  void ask();
  void set_cadence(const Cadence& cadence);

 private:
  void rest(const std::stop_token& stop, Cadence::Time began, CycleEnd end);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  Cadence cadence_;
  bool asked_ = false;
  std::jthread thread_;
};

}  // namespace parley::seat
