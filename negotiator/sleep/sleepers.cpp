#include "negotiator/sleep/sleepers.h"

#include <algorithm>
#include <utility>

#include "negotiator/sleep/lull.h"

namespace parley::negotiator {

// To examine even one job means lining up all slots, so a few jobs in a large pool wait until their
// turns have cost about as much.
constexpr std::size_t kSlotsWorthOneTurn = 16;

void Sleepers::note_new_job(std::size_t place) {
  if (place >= states_.size()) states_.resize(place + 1);
  states_[place] = State::newcomer;
}

void Sleepers::note_replaced(const Machine& machine, classad::Ad before) {
  if (watch_) watch_->note_replaced(machine, std::move(before));
}

void Sleepers::note_removed(const Machine& machine) {
  if (watch_) watch_->note_removed(machine);
}

void Sleepers::wake_all(State state) {
  for (State& each : states_) each = std::min(each, state);
  watch_.reset();
  room_has_changed_ = false;
}

void Sleepers::change_all(State from, State to) { std::ranges::replace(states_, from, to); }

void Sleepers::catch_up(const Pool& pool, const Reading& reading) {
  if (sweep_interval_ == 0 && !watch_) return;
  if (reading.now < swept_at_ || reading.now - swept_at_ >= sweep_interval_) {
    swept_at_ = reading.now;
    wake_all(State::newcomer);
  }
  if (!watch_) return;
  // With an eviction, any claim may become room.
  const bool evictions = may_see_evictions(pool, reading.policy);
  take_in(std::max(watch_->catch_up(pool), evictions ? PoolEvent::room_freed : PoolEvent::none));
}

void Sleepers::take_in(PoolEvent event) {
  if (event == PoolEvent::machine_changed) return wake_all(State::due);
  if (event == PoolEvent::room_freed) change_all(State::for_room, State::sleepless);
  // While room comes and goes in every cycle, nobody would sleep long enough to repay the trouble.
  const bool is_changing = event != PoolEvent::none;
  if (std::exchange(room_has_changed_, is_changing) && !is_changing)
    change_all(State::sleepless, State::due);
}

std::size_t Sleepers::put_to_sleep(Pool& pool, const accountant::Standings& standings,
                                   const Reading& reading) {
  if (sweep_interval_ == 0) return 0;
  const auto is_due = [&](const QueuedJob& job) { return states_[job.place] == State::due; };
  const auto due = static_cast<std::size_t>(std::ranges::count_if(pool.jobs, is_due));
  turns_in_vain_ += due;
  const bool worth_it = due > 0 && turns_in_vain_ * kSlotsWorthOneTurn >= pool.slots.size();
  const std::size_t examined = worth_it ? examine(pool, standings, reading) : 0;

  pool.sleep.assign(pool.jobs.size(), Sleep::awake);
  for (JobIndex job = 0; job < pool.jobs.size(); ++job) {
    State& state = states_[pool.jobs[job].place];
    if (state == State::newcomer) state = State::due;
    if (state == State::for_room) pool.sleep[job] = Sleep::for_room;
    if (state == State::for_machine) pool.sleep[job] = Sleep::for_machine;
  }
  return examined;
}

std::size_t Sleepers::examine(Pool& pool, const accountant::Standings& standings,
                              const Reading& reading) {
  // All who are not due pass for sleepers meanwhile.
  pool.sleep.resize(pool.jobs.size());
  std::ranges::transform(pool.jobs, pool.sleep.begin(), [&](const QueuedJob& job) {
    return states_[job.place] == State::due ? Sleep::awake : Sleep::for_machine;
  });
  const Lull found = lull(pool, standings, reading);

  change_all(State::due, State::sleepless);
  for (const auto& [job, sleep] : found.sleepers)
    states_[pool.jobs[job].place] = sleep == Sleep::for_room ? State::for_room : State::for_machine;
  if (!watch_) watch_.emplace(pool);
  watch_->add(found);
  turns_in_vain_ = 0;
  return found.shapes;
}

}  // namespace parley::negotiator
