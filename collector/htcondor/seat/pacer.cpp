#include "collector/htcondor/seat/pacer.h"

namespace parley::seat {

void Pacer::start(std::function<CycleEnd()> cycle) {
  thread_ = std::jthread([this, cycle = std::move(cycle)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Cadence::Time began = Cadence::Time::clock::now();
      rest(stop, began, cycle());
    }
  });
}

void Pacer::ask() {
  const std::scoped_lock lock(mutex_);
  asked_ = true;
  wake_.notify_one();
}

void Pacer::set_cadence(const Cadence& cadence) {
  const std::scoped_lock lock(mutex_);
  cadence_ = cadence;
  wake_.notify_one();
}

void Pacer::rest(const std::stop_token& stop, Cadence::Time began, CycleEnd end) {
  const Cadence::Time ended = Cadence::Time::clock::now();
  const auto next_start = [&] {
    if (end == CycleEnd::not_run) return cadence_.next_try(ended);
    if (end == CycleEnd::awaits_claim_ids) return cadence_.next_round(began, ended);
    return cadence_.next_start(began, ended, asked_ || end == CycleEnd::more_to_do);
  };
  std::unique_lock lock(mutex_);
  for (bool moved = true; moved;) {
    const Cadence::Time due = next_start();
    moved = wake_.wait_until(lock, stop, due, [&] { return next_start() != due; });
  }
  asked_ = false;
}

}  // namespace parley::seat
