#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "collector/http/server.h"

namespace parley::server {

struct Options {
  std::string folder;  // made if need be
  std::string config;  // a file; none if empty
  std::optional<http::TlsListener> tls;
};

// A pool's server: collector, queue and negotiator. docs/server.md is its manual.
class Service {
 public:
  // Takes the ledger and listens, or throws Error.
  explicit Service(const Options& options);
  ~Service();

  const std::string& socket() const;

  // Serves until stop(). SIGHUP reloads, and SIGTERM and SIGINT call `asked_to_stop`.
  void run(const std::function<void()>& asked_to_stop);
  // From any thread.
  void stop();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace parley::server
