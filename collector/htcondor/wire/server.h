#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "collector/htcondor/wire/address.h"
#include "collector/htcondor/wire/connection.h"
#include "collector/htcondor/wire/settings.h"

namespace parley::wire {

// Who calls.
struct Peer {
  std::string user = "unauthenticated@unmapped";
  std::string method;  // that proved `user`: "IDTOKENS" or "FS"; empty if none did
  std::string ip;
};

struct Command {
  int number = 0;
  // Any of them admits a peer. The first one's SEC_* knobs govern the handshake.
  std::vector<Level> levels;
  // Reads the command's values and replies. What it has queued is flushed when it returns.
  std::function<void(const Peer&, Connection&)> handle;
};

// The functions are called on the connections' own threads, several at once. An exception from one
// is logged, and closes its connection.
struct ServerOptions {
  Endpoint listen;  // an IP address; port 0 takes a free one
  // Optional: a socket to make in DAEMON_SOCKET_DIR, at which condor_shared_port hands over the
  // connections that ask for its name.
  std::string shared_port_socket;
  Settings settings;
  std::vector<Command> commands;
  // Whether ALLOW_* and DENY_* give the peer this level. It is asked at every command, once the
  // SEC_* knobs and the limits in the peer's token are met.
  std::function<bool(const Peer&, Level)> authorise;
  // Optional. Hears of refusals and failures, in words that hold no secret.
  std::function<void(const std::string&)> log;

  std::size_t connections = 64;  // More are closed at once.
  std::size_t connections_per_host = 16;
  std::chrono::milliseconds patience =
      std::chrono::seconds(20);  // for the handshake, and again after
};

// A daemon's command port. It takes one command a connection, over TCP.
class Server {
 public:
  // Listens and serves at once, or throws Error.
  explicit Server(ServerOptions options);
  // Cuts the connections off, and waits for their handlers.
  ~Server();

  // With the port that was taken.
  Endpoint endpoint() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace parley::wire
