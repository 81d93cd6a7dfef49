#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "collector/htcondor/wire/address.h"
#include "collector/htcondor/wire/transport.h"

// The library's only use of Asio.
namespace parley::wire {

// What ends a wait with an Error.
struct Waiting {
  std::chrono::milliseconds patience;
  std::chrono::steady_clock::time_point deadline;
  std::stop_token stop;
};

// Raises the process's limit on open files, as far as allowed. A connection takes four, so the
// usual limit would do for only 250.
void allow_many_connections();

// To the first that answers. Throws Unreachable.
std::unique_ptr<Transport> connect_to(std::span<const Endpoint> endpoints, const Waiting& waiting);

// Accepts connections on a thread of its own, until it dies.
class Listener {
 public:
  // Call it on a thread that may wait: condor_shared_port has yet to hand its connection over.
  using Arrival = std::function<std::unique_ptr<Transport>(const Waiting&)>;

  // `shared_port_socket` may be empty. Throws Error.
  Listener(const Endpoint& endpoint, const std::string& shared_port_socket,
           std::function<void(Arrival)> on_arrival);
  ~Listener();

  Endpoint endpoint() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace parley::wire
