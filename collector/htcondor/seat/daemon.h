#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "collector/server/service.h"

namespace parley::seat {

struct Options {
  server::Options server;
  std::string collector;  // HOST:PORT
  std::string token_file;
  bool dry_run = false;
  bool force = false;
  std::uint16_t command_port = 0;  // 0 takes a free one
  bool shared_port = false;        // to be reached through this host's condor_shared_port
};

// Parley in condor_negotiator's place, or in its shadow. docs/htcondor-pool.md is its manual.
class Daemon {
 public:
  // Takes the ledger, listens and greets the collector, or throws Error.
  explicit Daemon(const Options& options);
  ~Daemon();

  // Serves until SIGTERM or SIGINT. SIGHUP reloads.
  void run();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace parley::seat
