#include "collector/server/clock.h"

#include <atomic>
#include <chrono>

#include <fmt/core.h>

#include "collector/server/log.h"

namespace parley::server {
namespace {

// The two are slewed alike, so this changes only when the clock is set or the host has slept.
std::chrono::nanoseconds system_clock_lead() {
  return std::chrono::system_clock::now().time_since_epoch() -
         std::chrono::steady_clock::now().time_since_epoch();
}

std::atomic<std::chrono::nanoseconds>& followed_lead() {
  static std::atomic lead = system_clock_lead();
  return lead;
}

}  // namespace

std::int64_t unix_now() {
  const std::chrono::nanoseconds lead = followed_lead();
  const auto now = std::chrono::steady_clock::now().time_since_epoch() + lead;
  return std::chrono::floor<std::chrono::seconds>(now).count();
}

void follow_system_clock(const std::function<void(std::int64_t seconds)>& adapt) {
  const std::chrono::nanoseconds lead = followed_lead();
  const auto jump = std::chrono::round<std::chrono::seconds>(system_clock_lead() - lead);
  if (jump.count() == 0) return;
  adapt(jump.count());
  followed_lead() = lead + jump;
  log_warning(fmt::format("the clock jumped {} by {} seconds; nobody is charged for them",
                          jump.count() > 0 ? "ahead" : "back", std::abs(jump.count())));
}

}  // namespace parley::server
