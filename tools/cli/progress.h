#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace parley::cli {

// A line on standard error that follows long work and is erased at its end. Quick work shows
// nothing.
class Progress {
 public:
  explicit Progress(std::string activity);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Only on a terminal. `total` is 0 if unknown.
  void show_bytes(std::uint64_t bytes, std::uint64_t total);
  // Where standard error is no terminal, this adds a line every five seconds.
  void show_jobs(std::uint64_t done, std::uint64_t total);

 private:
  bool update_is_due();
  void show(const std::string& state);

  std::string activity_;
  std::chrono::steady_clock::time_point last_update_;
  bool on_terminal_;
  bool shown_ = false;
};

}  // namespace parley::cli
