#pragma once

#include <map>
#include <optional>
#include <string>

#include "collector/http/server.h"
#include "collector/http/stream.h"

namespace parley::http {

// What a server's connections share.
struct Service {
  ServerOptions options;
  Handler handler;
  bool stopping = false;
  std::size_t replies_leaving = 0;

  void log(const std::string& line) const {
    if (options.log) options.log(line);
  }
};

// A socket or port, and who has come in by it. Each counts for itself, so that a crowd on the
// network cannot lock out the admin on the host.
struct Door {
  struct Load {
    std::size_t connections = 0;
    std::size_t bytes = 0;
  };

  bool is_tcp = false;
  TlsContext tls;  // none on the Unix socket, or a loopback port
  std::size_t connections = 0;
  std::size_t being_refused = 0;
  std::map<std::string, Load> peers;
};

// Connections over a limit are told so, but only this many at a time. The rest are just closed.
inline constexpr std::size_t kMostBeingRefused = 64;

// Serves an accepted connection in the background, until either side ends it.
void start_session(Socket socket, Service& service, Door& door);

}  // namespace parley::http
