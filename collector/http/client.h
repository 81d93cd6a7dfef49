#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "classad/support/error.h"
#include "collector/http/message.h"

namespace parley::http {

// Where a server is, and who calls it.
struct Endpoint {
  std::string socket;              // a path of any length, unless there is a `remote`
  std::optional<HostPort> remote;  // Its certificate must be trusted, and name this host.
  std::string ca_file;             // PEM, trusted in place of the system's authorities
  std::string token;               // Without one, the Unix socket tells who calls.
};

// The socket's path, or the URL.
std::string to_string(const Endpoint& endpoint);

// No answer came, though one may if the request is sent again.
class Unreachable : public Error {
 public:
  Unreachable(std::string message, bool connected)
      : Error(std::move(message)), connected_(connected) {}

  // If so, the server may have acted on the request.
  bool connected() const { return connected_; }

 private:
  bool connected_;
};

// Sends one request at a time, over a connection that it opens when needed and keeps.
class Client {
 public:
  explicit Client(Endpoint endpoint);
  ~Client();
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;

  const Endpoint& endpoint() const;

  // Blocks for the response, of whatever status. Throws Unreachable, or a plain Error where trying
  // again would not help, as for a certificate that is not trusted. Nothing is sent twice.
  Response send(const Request& request,
                std::chrono::milliseconds timeout = std::chrono::minutes(2));

  // From any thread: the send() under way, or else the next one, throws Unreachable at once.
  // Those after it work as usual. Only the look-up of a host's name is not interrupted.
  void cancel();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace parley::http
