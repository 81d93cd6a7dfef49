#include "tools/simulator/cadence.h"

#include <algorithm>
#include <utility>

namespace parley::simulator {
namespace {

// Work is counted in the slots and waiting jobs that cycles lay out.
constexpr std::int64_t kFirstAllowance = 10'000'000;
constexpr std::int64_t kAllowancePerChange = 15;

// Whatever the work, a batch is negotiated when it is this old, or has freed one slot in so many.
constexpr std::int64_t kLongestBatchSeconds = 300;
constexpr std::int64_t kSlotsPerDeparture = 20;

// While nothing changes, the timer slows to this part of the quiet time.
constexpr std::int64_t kQuietPerTimer = 60;

}  // namespace

Cadence::Cadence(std::optional<std::int64_t> interval, std::int64_t timer, std::int64_t start)
    : interval_(interval),
      timer_(timer),
      start_(start),
      last_change_(start),
      allowance_(kFirstAllowance) {}

void Cadence::note(Change change, std::int64_t now) {
  last_change_ = now;
  if (!batch_.since) batch_.since = now;
  if (change == Change::booking) batch_.urgent = true;
  if (change == Change::booking || change == Change::other) return;
  allowance_ += kAllowancePerChange;
  ++batch_.jobs;
  batch_.offsets += static_cast<double>(now - *batch_.since);
  if (change == Change::departure) ++batch_.departures;
}

std::optional<std::int64_t> Cadence::cycle_due() const {
  if (!batch_.since) return std::nullopt;
  if (interval_) return on_grid(last_change_);
  const bool at_once =
      batch_.urgent || allowance_ >= 0 || batch_.departures * kSlotsPerDeparture >= slots_;
  return at_once ? last_change_ : *batch_.since + kLongestBatchSeconds;
}

std::int64_t Cadence::timer_due() const {
  const std::int64_t last = last_cycle_.value_or(start_);
  const std::int64_t pause = std::max(timer_, (last - last_change_) / kQuietPerTimer);
  return on_grid(last + pause * (interval_ ? 1 : 1 + timer_work_ / kFirstAllowance));
}

std::int64_t Cadence::on_grid(std::int64_t time) const {
  const std::int64_t step = interval_.value_or(0);
  if (step == 0) return time;
  if (last_cycle_) time = std::max(time, *last_cycle_ + 1);
  return start_ + (time - start_ + step - 1) / step * step;
}

void Cadence::cycle_ran(const negotiator::Work& work, std::int64_t now) {
  const auto cost = static_cast<std::int64_t>(work.slots + work.idle_jobs);
  slots_ = static_cast<std::int64_t>(work.slots);
  last_cycle_ = now;
  const Batch batch = std::exchange(batch_, {});
  if (!batch.since) {
    timer_work_ += cost;
    return;
  }
  allowance_ = std::max<std::int64_t>(allowance_, 0) - cost;
  if (batch.jobs == 0) return;
  jobs_seen_ += batch.jobs;
  total_delay_ += static_cast<double>(batch.jobs * (now - *batch.since)) - batch.offsets;
  longest_delay_ = std::max(longest_delay_, now - *batch.since);
}

Delays Cadence::delays() const {
  return {jobs_seen_ > 0 ? total_delay_ / static_cast<double>(jobs_seen_) : 0, longest_delay_};
}

}  // namespace parley::simulator
