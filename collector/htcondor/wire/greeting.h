#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "collector/htcondor/wire/channel.h"
#include "collector/htcondor/wire/sessions.h"
#include "collector/htcondor/wire/settings.h"
#include "collector/htcondor/wire/token.h"

// The client's side of the handshake. Failures throw Error.
namespace parley::wire {

struct Credentials {
  const Policy& policy;
  std::span<const Token> tokens;
  Random random;
  std::int64_t now;
};

// Asks condor_shared_port to hand the connection to that daemon. No answer comes.
void ask_shared_port(Channel& channel, std::string_view id);

// The whole handshake. The channel is encrypted after it, and the daemon has allowed the command.
Session open_session(Channel& channel, int command, const Credentials& credentials);

// False if the daemon does not know the session; it then hangs up.
bool resume_session(Channel& channel, int command, const Session& session, const Random& random);

}  // namespace parley::wire
