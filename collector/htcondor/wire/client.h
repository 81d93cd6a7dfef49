#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <vector>

#include "collector/htcondor/wire/address.h"
#include "collector/htcondor/wire/connection.h"
#include "collector/htcondor/wire/settings.h"
#include "collector/htcondor/wire/token.h"

namespace parley::wire {

struct CallOptions {
  std::chrono::milliseconds patience = std::chrono::seconds(30);  // with each single wait
  Deadline deadline = Deadline::max();
  // Ends any wait of this connection with an Error, but for the look-up of a host's name.
  std::stop_token stop;
  // A submitter ad's Capability, or a claim id. It holds the key of a session with its daemon,
  // which is tried before any token.
  Secret capability;
};

// Calls daemons. It keeps the keys that it agreed with them and the expressions that it parsed, so
// keep one for the life of the process. Thread-safe: to call many at once, use a thread for each.
class Client {
 public:
  // With a token, every daemon must prove that it has the token's signing key, unless the settings
  // rule IDTOKENS out.
  Client(Settings settings, std::vector<Token> tokens);
  ~Client();

  // Connects and shakes hands; the command's own values come next. A further command on the same
  // connection is a message that begins with its number. Throws Error.
  Connection call(const Address& daemon, int command, const CallOptions& options = {});

  // Sends one of a collector's QUERY_*_ADS commands, and reads all the ads of its reply.
  std::vector<ReceivedAd> query(const Address& collector, int command, const classad::Ad& query,
                                Warnings& warnings, const CallOptions& options = {});

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace parley::wire
