#pragma once

#include <cstdint>
#include <functional>

#include "collector/htcondor/wire/channel.h"
#include "collector/htcondor/wire/server.h"
#include "collector/htcondor/wire/sessions.h"
#include "collector/htcondor/wire/signing_keys.h"

// The server's side of the handshake.
namespace parley::wire {

struct Gate {
  const ServerOptions& options;
  Sessions& sessions;
  std::function<SigningKeys()> signing_keys;
  Random random;
  std::int64_t now;
};

struct Admitted {
  const Command& command;
  Peer peer;
};

// Reads up to the command's own values. Throws an Error that says why the peer is turned away.
Admitted admit(Channel& channel, const Gate& gate);

}  // namespace parley::wire
