#include "tools/cli/progress.h"

#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

#include "classad/support/unicode.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

constexpr std::chrono::milliseconds kProgressInterval(250);
constexpr std::chrono::milliseconds kLoggedInterval(5000);
constexpr const char* kEraseLine = "\r\033[K";

std::string percent_done(std::uint64_t done, std::uint64_t total) {
  return total > 0 ? fmt::format(" ({}%)", 100 * done / total) : "";
}

}  // namespace

Progress::Progress(std::string activity)
    : activity_(std::move(activity)),
      last_update_(std::chrono::steady_clock::now()),
      on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (shown_) std::fputs(kEraseLine, stderr);
}

void Progress::show_bytes(std::uint64_t bytes, std::uint64_t total) {
  if (!on_terminal_ || !update_is_due()) return;
  show(fmt::format("{} MB{}", bytes / 1'000'000, percent_done(bytes, total)));
}

void Progress::show_jobs(std::uint64_t done, std::uint64_t total) {
  if (update_is_due()) show(fmt::format("{} of {} jobs{}", done, total, percent_done(done, total)));
}

bool Progress::update_is_due() {
  const auto now = std::chrono::steady_clock::now();
  if (now < last_update_ + (on_terminal_ ? kProgressInterval : kLoggedInterval)) return false;
  last_update_ = now;
  return true;
}

void Progress::show(const std::string& state) {
  const std::string line = fmt::format("{}: {}", activity_, state);
  if (!on_terminal_) return print_message(line);
  shown_ = true;
  std::fputs((kEraseLine + printable(line)).c_str(), stderr);
}

}  // namespace parley::cli
