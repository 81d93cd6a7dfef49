#pragma once

#include <algorithm>
#include <optional>

#include "tools/worker/system.h"

namespace parley::worker {

// How long a job may go on without another word from the server.
struct Lease {
  Uptime warning{};  // It is asked to stop,
  Uptime end{};      // and is killed.

  // The server counts from a later moment than `asked`, when the worker sent its request. A margin
  // leaves time for the processes to die, and for the clocks to run at different rates.
  static Lease granted(Uptime asked, Uptime length, Uptime grace) {
    const Uptime end = asked + length - length / 20;
    return {end - std::min(grace, length / 10), end};
  }
};

// Decides when a job's processes get which signal.
class Countdown {
 public:
  enum class Step { wait, ask, kill };

  Countdown(Uptime grace, Lease lease) : grace_(grace), lease_(lease) {}

  void renew(Lease lease) { lease_ = lease; }
  void stop() { stopping_ = true; }
  bool has_lapsed(Uptime now) const { return now >= lease_.warning; }

  // Gives `ask` once, and `kill` every time from the end of the grace time or of the lease.
  Step step(Uptime now) {
    if (!asked_ && (stopping_ || has_lapsed(now))) {
      asked_ = now;
      return Step::ask;
    }
    return asked_ && now >= next_step() ? Step::kill : Step::wait;
  }

  Uptime next_step() const {
    return asked_ ? std::min(*asked_ + grace_, lease_.end) : lease_.warning;
  }

 private:
  Uptime grace_;
  Lease lease_;
  bool stopping_ = false;
  std::optional<Uptime> asked_;
};

}  // namespace parley::worker
