#pragma once

#include <cstdint>
#include <optional>

#include "negotiator/plan.h"
#include "tools/simulator/outcome.h"

namespace parley::simulator {

// When a replay negotiates, by the rule in docs/simulate.md. It counts work and never reads a
// clock, so equal input gives equal output.
class Cadence {
 public:
  enum class Change { arrival, departure, booking, other };

  // With an `interval`, cycles fall on its multiples from `start`; 0 is at every change, whatever
  // the cost. `timer` is NEGOTIATOR_INTERVAL.
  Cadence(std::optional<std::int64_t> interval, std::int64_t timer, std::int64_t start);

  void note(Change change, std::int64_t now);
  // When to negotiate the changes that were noted, if there are any.
  std::optional<std::int64_t> cycle_due() const;
  // When to negotiate even if nothing changes, as priorities decay and policies read the time.
  std::int64_t timer_due() const;

  void cycle_ran(const negotiator::Work& work, std::int64_t now);
  // No job waits, so the changes need no cycle.
  void cycle_skipped() { batch_ = {}; }

  Delays delays() const;

 private:
  // The changes that no cycle has seen.
  struct Batch {
    std::optional<std::int64_t> since;
    std::int64_t jobs = 0;  // that came or went
    std::int64_t departures = 0;
    bool urgent = false;
    double offsets = 0;  // the sum of their times, from `since`
  };

  std::int64_t on_grid(std::int64_t time) const;

  std::optional<std::int64_t> interval_;
  std::int64_t timer_;
  std::int64_t start_;
  std::int64_t last_change_;
  std::optional<std::int64_t> last_cycle_;
  Batch batch_;
  std::int64_t slots_ = 0;
  std::int64_t allowance_;
  std::int64_t timer_work_ = 0;

  std::int64_t jobs_seen_ = 0;
  double total_delay_ = 0;
  std::int64_t longest_delay_ = 0;
};

}  // namespace parley::simulator
