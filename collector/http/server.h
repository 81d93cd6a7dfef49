#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "collector/http/message.h"

namespace parley::http {

// Passing one earns a refusal that names it, and the connection is closed.
struct Limits {
  std::size_t header_bytes = 64 << 10;  // 431
  std::size_t body_bytes = 256 << 20;   // 413
  // On each of the socket and the port; 503. Fewer if the process may not open so many files.
  std::size_t connections = 8192;
  std::size_t connections_per_peer = 256;  // 429; a peer is a Unix user or an IP address
  std::size_t bytes_per_peer = 512 << 20;  // of bodies still on their way, in or out; 429
  // For a TLS handshake, for a request's header, and for each MiB of a body either way. A slow
  // writer gets 408, and a slow reader is cut off.
  std::chrono::milliseconds patience = std::chrono::seconds(20);
  // Between requests. The connection is then closed in silence.
  std::chrono::milliseconds idle = std::chrono::minutes(2);
};

// TCP that may leave the host is only ever spoken with TLS.
struct TlsListener {
  HostPort address;         // Port 0 takes a free one.
  std::string certificate;  // PEM files: the chain, and its private key
  std::string key;
};

// Answers one request. Call it once, at any time, on the server's thread. It does nothing if the
// client has gone, or the server has.
using Reply = std::function<void(Response)>;
// An Error that it throws is answered with 400, and any other exception with 500.
using Handler = std::function<void(Request, Reply)>;

struct ServerOptions {
  // Of any length. Every user who can reach its folder may connect. A socket already there is
  // replaced, so the caller must hold the pool's lock. Empty for none.
  std::string socket;
  std::optional<TlsListener> tls;
  // In place of `tls`: a port of 127.0.0.1, or 0 for a free one, with plain HTTP.
  std::optional<std::uint16_t> loopback;
  Limits limits;
  // Optional. Sees each request that has a body before the body is read, and may refuse it, so
  // that a stranger cannot fill the server's memory.
  std::function<std::optional<Response>(const Request&)> screen;
  // Optional. Hears of refused connections and failed requests.
  std::function<void(const std::string&)> log;
};

// HTTP/1.1. Every callback runs on the thread that calls run(). Only post() and stop() may be
// called from another.
class Server {
 public:
  // Listens at once, or throws Error.
  Server(ServerOptions options, Handler handler);
  // Removes the socket.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // Where TLS is served, with the port that was taken.
  std::optional<HostPort> tls_address() const;
  std::optional<std::uint16_t> loopback_port() const;

  // Serves until stop(). An exception from a task, timer or signal's action passes through.
  void run();
  // Accepts nothing more, and gives replies already made a moment to leave.
  void stop();

  void post(std::function<void()> task);
  // Once. It cannot be cancelled, but never fires after run() has returned.
  void after(std::chrono::milliseconds delay, std::function<void()> task);
  // Each time the signal arrives.
  void on_signal(int signal, std::function<void()> action);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace parley::http
