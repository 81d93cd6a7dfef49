#include "collector/server/cycles.h"

#include <fmt/core.h>

#include "collector/server/log.h"
#include "collector/server/waiters.h"

namespace parley::server {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kShortestRest{100};
constexpr milliseconds kLongestRest{2000};
constexpr int kRestPerWork = 3;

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
  if (urgency == live::Urgency::none) return;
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

void Cycles::start(bool urgent) {
  urgent_ = urgent;
  give_up_ = false;
  began_ = Clock::now();
  const auto prepare = [this] {
    return [this, input = pool_.begin_cycle(unix_now())]() mutable {
      plan_ = matchmaker_.negotiate(std::move(input), [this](std::string_view /*phase*/) {
        if (give_up_) throw GivenUp();
      });
    };
  };
  thread_.add(prepare, [this](const std::exception_ptr& fault) { finish(fault); });
}

void Cycles::finish(const std::exception_ptr& fault) {
  const Clock::duration took = Clock::now() - began_;
  rested_at_ =
      Clock::now() + std::clamp<Clock::duration>(kRestPerWork * took, kShortestRest, kLongestRest);
  try {
    if (fault) std::rethrow_exception(fault);
    log_warnings(plan_.warnings);
    const negotiator::Work work = plan_.work;
    const std::size_t matches = pool_.end_cycle(std::exchange(plan_, {}), unix_now());
    (matches > 0 ? log_info : log_debug)(fmt::format(
        "a cycle matched {} of {} job(s), among {} slot(s), in {:.1f} ms", matches, work.idle_jobs,
        work.slots, std::chrono::duration<double, std::milli>(took).count()));
  } catch (const GivenUp&) {
    log_debug("a cycle gave way to a more urgent one");
  } catch (const Error& error) {
    log_warning(fmt::format("a cycle failed: {}", error.what()));
  }
  ended_();
}

}  // namespace parley::server
