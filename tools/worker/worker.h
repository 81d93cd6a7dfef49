#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classad/support/error.h"

namespace parley::http {
class Client;
}

namespace parley::worker {

// What is left unset comes from the configuration, or else is detected.
struct Options {
  std::string config;  // a file; none if empty
  std::string name;
  std::optional<std::int64_t> cpus;
  std::optional<std::int64_t> memory;  // MB
  std::optional<std::int64_t> gpus;
  std::vector<std::string> attributes;  // "Name = expression"
};

// Offers this host to one pool and runs the jobs that it is given. docs/workers.md is its manual.
//
// Each job gets a supervisor, which is this very program run as `parley supervise`. The worker
// installs no signal handler and waits only for its own children, so it can share a process.
class Worker {
 public:
  // Makes a client for the pool. It is called again after a failure, and may throw Error.
  using Connect = std::function<std::unique_ptr<http::Client>()>;
  // Takes a line for the worker's log, from any thread.
  using Log = std::function<void(std::string_view)>;

  // Reads the configuration and inspects the host. Throws Error for an invalid setting.
  Worker(const Options& options, Connect connect, Log log, Warnings& warnings);
  ~Worker();

  // Works until stop(), waiting for a server that is not there. Then it ends its jobs, gives them
  // back and returns; so stop the worker before a server in the same process. Throws Error if the
  // server turns the worker away at its first request, or lets another take its name.
  void run();
  // Returns at once. Safe on any thread, before run(), and in a signal handler.
  void stop();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace parley::worker
