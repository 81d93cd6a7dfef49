#include "tools/cli/progress.h"

#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

#include "classad/support/unicode.h"

namespace parley::cli {
namespace {

constexpr std::chrono::milliseconds kProgressInterval(250);
constexpr const char* kEraseLine = "\r\033[K";

}  // namespace

Progress::Progress(std::string activity)
    : activity_(std::move(activity)),
      next_update_(std::chrono::steady_clock::now() + kProgressInterval),
      on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (shown_) std::fputs(kEraseLine, stderr);
}

void Progress::show_bytes(std::uint64_t bytes, std::uint64_t total) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_update_) return;
  next_update_ = now + kProgressInterval;
  shown_ = true;
  const std::string share = total > 0 ? fmt::format(" ({}%)", 100 * bytes / total) : "";
  const std::string line =
      fmt::format("{}{}: {} MB{}", kEraseLine, printable(activity_), bytes / 1'000'000, share);
  std::fputs(line.c_str(), stderr);
}

}  // namespace parley::cli
