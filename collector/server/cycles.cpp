#include "collector/server/cycles.h"

#include <utility>

#include <fmt/core.h>

#include "collector/server/log.h"
#include "collector/server/waiters.h"

namespace parley::server {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kShortestRest{100};
constexpr milliseconds kLongestRest{2000};
constexpr int kRestPerWork = 3;

constexpr milliseconds kCheapExplaining{1};
constexpr milliseconds kLongestUsualCycle{100};  // One that takes in a flood of ads is longer.
constexpr int kRestPerExplaining = 100;
constexpr int kRestPerExplainingIfAsked = 10;
constexpr int kCyclesPerUrgentExplaining = 300;

struct GivenUp : std::exception {};

}  // namespace

Cycles::Cycles(live::Pool& pool, http::Server& server, std::function<void()> ended)
    : pool_(pool),
      server_(server),
      ended_(std::move(ended)),
      matchmaker_(pool.settings().schedd),
      thread_(server) {}

void Cycles::consider() {
  const live::Urgency urgency = pool_.urgency(unix_now());
  const bool wants_reasons = (reasons_are_old_ || !askers_.empty()) && may_explain(false);
  if (urgency == live::Urgency::none && !wants_reasons) return;
  const bool urgent = urgency == live::Urgency::now;
  if (thread_.busy()) {
    if (urgent && !urgent_) give_up_ = true;
  } else if (urgent || Clock::now() >= rested_at_) {
    start(urgent);
  } else if (!std::exchange(timer_set_, true)) {
    server_.after(std::chrono::ceil<milliseconds>(rested_at_ - Clock::now()), [this] {
      timer_set_ = false;
      consider();
    });
  }
}

void Cycles::when_explained(std::function<void()> then) {
  if (!reasons_are_old_ && !thread_.busy() && pool_.urgency(unix_now()) == live::Urgency::none) {
    return then();
  }
  askers_.push_back(std::move(then));
  consider();
}

bool Cycles::may_explain(bool urgent) const {
  if (explaining_ < kCheapExplaining) return true;
  const Clock::duration rested = Clock::now() - explained_at_;
  if (!askers_.empty()) return rested >= kRestPerExplainingIfAsked * explaining_;
  return rested >= kRestPerExplaining * explaining_ &&
         (!urgent || rested >= kCyclesPerUrgentExplaining * explaining_cycle_);
}

void Cycles::start(bool urgent) {
  urgent_ = urgent;
  give_up_ = false;
  began_ = Clock::now();
  const bool explain = may_explain(urgent);
  askers_served_ = explain ? askers_.size() : 0;
  reasons_are_old_ = true;
  const auto prepare = [this, explain] {
    return [this, explain, input = pool_.begin_cycle(unix_now())]() mutable {
      result_ = negotiate(std::move(input), explain);
    };
  };
  thread_.add(prepare, [this](const std::exception_ptr& fault) { finish(fault); });
}

Cycles::Result Cycles::negotiate(live::CycleInput input, bool explain) {
  Clock::time_point decided = Clock::now();
  const auto phase_done = [&](std::string_view phase) {
    if (phase == "explain") return;  // The work is all but done.
    if (give_up_) throw GivenUp();
    decided = Clock::now();
  };
  Result result{matchmaker_.negotiate(std::move(input), phase_done, explain)};
  if (explain) result.reasons = matchmaker_.take_reasons(result.plan);
  result.explaining = Clock::now() - decided;
  return result;
}

void Cycles::finish(const std::exception_ptr& fault) {
  const Clock::duration took = Clock::now() - began_;
  rested_at_ =
      Clock::now() + std::clamp<Clock::duration>(kRestPerWork * took, kShortestRest, kLongestRest);
  try {
    if (fault) std::rethrow_exception(fault);
    take_in(std::exchange(result_, {}), took);
  } catch (const GivenUp&) {
    askers_served_ = 0;
    log_debug("a cycle gave way to a more urgent one");
  } catch (const Error& error) {
    reasons_are_old_ = false;  // Another try would fail alike.
    log_warning(fmt::format("a cycle failed: {}", error.what()));
  }
  const auto unserved = askers_.begin() + static_cast<std::ptrdiff_t>(askers_served_);
  const Askers served(askers_.begin(), unserved);
  askers_.erase(askers_.begin(), unserved);
  for (const auto& asker : served) asker();
  ended_();
}

void Cycles::take_in(Result result, Clock::duration took) {
  log_warnings(result.plan.warnings);
  if (result.reasons) {
    reasons_ = std::move(result.reasons);
    reasons_are_old_ = false;
    explained_at_ = Clock::now();
    explaining_ = result.explaining;
    explaining_cycle_ = std::min<Clock::duration>(took, kLongestUsualCycle);
  }
  CycleRecord record{.time = result.plan.cycle.time,
                     .seconds = std::chrono::duration<double>(took).count(),
                     .idle_jobs = result.plan.work.idle_jobs,
                     .slots = result.plan.work.slots,
                     .sleeping_jobs = result.plan.work.sleeping_jobs};
  record.matches = pool_.end_cycle(std::move(result.plan), unix_now());

  log_.add(record);
  (record.matches > 0 ? log_info : log_debug)(
      fmt::format("a cycle matched {} of {} job(s), among {} slot(s), in {:.1f} ms", record.matches,
                  record.idle_jobs, record.slots, 1000 * record.seconds));
}

}  // namespace parley::server
