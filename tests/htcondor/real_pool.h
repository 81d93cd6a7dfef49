#pragma once

#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "tests/tools/run.h"

namespace parley::testing {

// An HTCondor pool of unmodified daemons on loopback, behind a shared port, that requires
// authentication and encryption. It has the schedds "one" and "two", four static slots of one core,
// a partitionable slot of four, and no negotiator. Under root it runs as "nobody".
//
// PARLEY_HTCONDOR_DAEMONS is the folder of condor_master and the rest, and PARLEY_HTCONDOR_TOOLS
// the prefix whose bin/ has condor_submit. Without them, making a pool ends the test program with
// the status that ctest shows as skipped.
class RealPool {
 public:
  // A line for `config` that adds condor_negotiator.
  static constexpr const char* kWithNegotiator = "DAEMON_LIST = $(DAEMON_LIST) NEGOTIATOR\n";

  // `config` is added to the configuration. Returns once the collector has schedds and slots.
  explicit RealPool(const std::string& config = {});
  ~RealPool();

  const Scratch& files() const { return files_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  std::string config_file() const { return files_.path("pool.conf"); }
  std::string key_file() const { return files_.path("key"); }
  // Of parley@example.org, who may do what daemons and negotiators do.
  std::string token_file() const { return files_.path("tokens-parley/token"); }
  // Makes a token for USER@example.org, and returns its file. Everyone may read and write, and
  // "admin" is an administrator, as is the pool's own Unix user.
  std::string make_token(const std::string& user) const;
  // The whole name of "one" or "two".
  static std::string schedd_name(const std::string& schedd);

  // Runs a tool as the pool's user; or, with one from make_token, known by that token alone.
  Outcome run(std::vector<std::string> command, const std::string& token_of = {}) const;
  // Runs a shell script as the pool's user, with the tools on its PATH.
  Outcome run_script(const std::string& script) const;
  // The lines that a tool prints. Throws if it fails.
  std::vector<std::string> lines(std::vector<std::string> command) const;
  // Queues `count` runs of /bin/sleep with these further submit commands. Returns the cluster.
  std::string submit(const std::string& schedd, int count, int seconds,
                     const std::string& commands = {}) const;
  // How many jobs in the queues of both schedds, or how many slots, meet the constraint.
  std::size_t jobs(const std::string& constraint = "true") const;
  std::size_t slots(const std::string& constraint = "true") const;

  // Signals "COLLECTOR", "SCHEDD", "SCHEDD2" or "NEGOTIATOR". The master restarts one that dies.
  void signal(const std::string& daemon, int signal) const;
  // Such as "SchedLog".
  std::string log(const std::string& name) const;

 private:
  std::string program(const std::string& name) const;
  RunOptions options_for(const std::string& name) const;
  void lay_out(const std::string& config) const;

  std::filesystem::path daemons_;
  std::filesystem::path tools_;
  Scratch files_;
  int port_ = 0;
  std::unique_ptr<Process> master_;
};

}  // namespace parley::testing
