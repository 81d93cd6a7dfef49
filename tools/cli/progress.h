#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace parley::cli {

// A line on standard error that follows long work and is erased at its end. Quick work, and work
// whose standard error is no terminal, shows nothing.
class Progress {
 public:
  explicit Progress(std::string activity);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // `total` is 0 if unknown.
  void show_bytes(std::uint64_t bytes, std::uint64_t total);

 private:
  std::string activity_;
  std::chrono::steady_clock::time_point next_update_;
  bool on_terminal_;
  bool shown_ = false;
};

}  // namespace parley::cli
