#pragma once

#include <csignal>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <boost/json/value.hpp>

#include "collector/http/client.h"
#include "tests/support/scratch.h"
#include "tests/tools/run.h"

namespace parley::testing {

// Polls until the condition holds. False if it has not within a minute.
bool eventually(const std::function<bool()>& condition);

// Makes NAME.pem and NAME.key in the folder: a self-signed certificate for, say, "IP:127.0.0.1".
void make_certificate(const Scratch& folder, const std::string& name, const std::string& subject);

struct PoolSetup {
  std::string config;  // the configuration file's text
  bool local = false;  // serve --local
  bool tls = false;    // also listen on 127.0.0.1
};

// A real `parley serve`, and workers, in a scratch folder that every user may write to. Whatever
// still runs at the end is stopped.
class LivePool {
 public:
  // Returns once the server answers.
  explicit LivePool(PoolSetup setup = {});
  ~LivePool();

  const Scratch& files() const { return files_; }
  std::string dir() const { return files_.path("pool"); }
  std::string config_file() const { return files_.path("pool.conf"); }
  std::string url() const { return url_; }  // with `tls`; the same after a restart
  http::Endpoint endpoint() const;          // the Unix socket

  // Options that run a command in files(): on the Unix socket, or over TLS with a token.
  RunOptions local() const;
  RunOptions remote(const std::string& token) const;

  Outcome run(const std::vector<std::string>& arguments) const;
  // The output, with --json added. Throws if the command fails.
  boost::json::value json(std::vector<std::string> arguments) const;
  // Submits this text, and returns the cluster's id. Throws if it is refused.
  std::string submit(const std::string& description) const;
  // A new token. The role is "user", "worker" or "admin".
  std::string token(const std::string& user, const std::string& role = "user") const;

  Process& server() { return *server_; }
  // After server().stop(SIGNAL). Returns once it answers.
  void start_server();
  // `parley worker ARGUMENTS`; over TLS if given a token. It does not wait for the slot to appear.
  Process& start_worker(const std::vector<std::string>& arguments = {},
                        const std::string& token = {});

 private:
  PoolSetup setup_;
  Scratch files_;
  std::string url_;
  std::unique_ptr<Process> server_;
  std::vector<std::unique_ptr<Process>> workers_;
};

}  // namespace parley::testing
