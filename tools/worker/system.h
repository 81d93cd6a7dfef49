#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Small pieces of the operating system that the worker and its supervisors share.
namespace parley::worker {

// Time since the host started. It runs on while the host sleeps, as the server's clock does, and
// is the same in every process.
using Uptime = std::chrono::milliseconds;
Uptime uptime();
// Unix seconds that no jump of the clock moves, as the server goes by the differences between them.
std::int64_t steady_time();

// "No such file or directory".
std::string describe_errno(int code);
// Returns `result`, or if that is negative throws Error("cannot <action>: <errno>").
int checked(long result, std::string_view action);

// Arguments or an environment, as exec takes them.
std::vector<char*> pointers_to(std::vector<std::string>& texts);

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_ = -1;
};

// Two ends that keep messages whole, do not block, and close on exec. Throws Error.
std::pair<Descriptor, Descriptor> message_channel();

// Makes a descriptor readable, from any thread or a signal handler.
class Bell {
 public:
  Bell();

  void ring() const;
  // Whether it rang since the last call.
  bool take() const;
  int descriptor() const { return counter_.get(); }

 private:
  Descriptor counter_;
};

}  // namespace parley::worker
