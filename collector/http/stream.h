#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/generic/stream_protocol.hpp>

namespace boost::asio::ssl {
class context;
template <typename Next>
class stream;
}  // namespace boost::asio::ssl

// Bytes over a Unix socket or TLS, for both ends. A failure of I/O throws
// boost::system::system_error.
namespace parley::http {

namespace asio = boost::asio;
using Protocol = asio::generic::stream_protocol;
using Socket = Protocol::socket;
template <typename Result = void>
using Task = asio::awaitable<Result>;

using TlsContext = std::shared_ptr<asio::ssl::context>;
// Both throw Error. Without a file, the client trusts the system's authorities.
TlsContext server_context(const std::string& certificate, const std::string& key);
TlsContext client_context(const std::string& ca_file);

// An address for a socket file, valid while this lives. A path too long for sockaddr_un is reached
// through a descriptor of its folder.
class SocketFile {
 public:
  explicit SocketFile(const std::string& path);
  ~SocketFile();
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;

  Protocol::endpoint endpoint() const;

 private:
  int folder_ = -1;
  std::string path_;
};

// Keeps a descriptor from the jobs that a worker in this process starts.
void close_on_exec(int descriptor);

class Stream {
 public:
  explicit Stream(Socket socket);
  ~Stream();

  Socket& socket() { return socket_; }

  Task<> accept_tls(asio::ssl::context& context);
  // Throws Error unless the certificate is trusted and names the host.
  Task<> connect_tls(asio::ssl::context& context, std::string host);

  // Appends at least one byte.
  Task<> read(std::string& input, std::size_t most);
  Task<> write(std::string_view first, std::string_view second = {});

  // Whether the other end has closed. It does not block.
  bool hung_up();

 private:
  Socket socket_;
  std::unique_ptr<asio::ssl::stream<Socket&>> tls_;
};

}  // namespace parley::http
