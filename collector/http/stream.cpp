#include "collector/http/stream.h"

#include <array>
#include <cstring>
#include <filesystem>

#include <boost/asio/ip/address.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include "classad/support/error.h"

namespace parley::http {
namespace {

namespace ssl = asio::ssl;

TlsContext modern_context(ssl::context::method method) {
  auto context = std::make_shared<ssl::context>(method);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  return context;
}

void check_loaded(const boost::system::error_code& fault, const std::string& file,
                  std::string_view wanted) {
  if (!fault) return;
  const std::string why = access(file.c_str(), R_OK) != 0 ? std::strerror(errno) : fault.message();
  throw Error({file}, fmt::format("{}; name a PEM file that holds {}", why, wanted));
}

[[noreturn]] void distrust(const std::string& host, long verdict) {
  const bool misnamed =
      verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH;
  throw Error(fmt::format("the certificate of {} is not trusted: {}; {}", host,
                          X509_verify_cert_error_string(verdict),
                          misnamed ? "call the server by a name that its certificate lists"
                                   : "name its authority with --ca-file or PARLEY_CA_FILE"));
}

}  // namespace

TlsContext server_context(const std::string& certificate, const std::string& key) {
  TlsContext context = modern_context(ssl::context::tls_server);
  boost::system::error_code fault;
  // The key goes last, so that it is checked against the certificate.
  context->use_certificate_chain_file(certificate, fault);
  check_loaded(fault, certificate, "the server's certificate");
  context->use_private_key_file(key, ssl::context::pem, fault);
  if (!fault && SSL_CTX_check_private_key(context->native_handle()) != 1) {
    fault = asio::error::invalid_argument;
  }
  check_loaded(fault, key, "the private key of " + certificate);
  return context;
}

TlsContext client_context(const std::string& ca_file) {
  TlsContext context = modern_context(ssl::context::tls_client);
  context->set_verify_mode(ssl::verify_peer);
  if (ca_file.empty()) {
    context->set_default_verify_paths();
    return context;
  }
  boost::system::error_code fault;
  context->load_verify_file(ca_file, fault);
  check_loaded(fault, ca_file, "the server's certificate or that of its authority");
  return context;
}

SocketFile::SocketFile(const std::string& path) : path_(path) {
  if (path.size() < sizeof(sockaddr_un::sun_path)) return;
  const std::filesystem::path file = path;
  folder_ = open(file.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder_ < 0) throw boost::system::system_error(errno, boost::system::system_category());
  path_ = fmt::format("/proc/self/fd/{}/{}", folder_, file.filename().string());
}

SocketFile::~SocketFile() {
  if (folder_ >= 0) close(folder_);
}

Protocol::endpoint SocketFile::endpoint() const {
  return asio::local::stream_protocol::endpoint(path_);
}

void close_on_exec(int descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

Stream::Stream(Socket socket) : socket_(std::move(socket)) {}

Stream::~Stream() = default;

Task<> Stream::accept_tls(ssl::context& context) {
  tls_ = std::make_unique<ssl::stream<Socket&>>(socket_, context);
  co_await tls_->async_handshake(ssl::stream_base::server, asio::use_awaitable);
}

Task<> Stream::connect_tls(ssl::context& context, std::string host) {
  tls_ = std::make_unique<ssl::stream<Socket&>>(socket_, context);
  SSL* session = tls_->native_handle();
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
    if (SSL_set1_host(session, host.c_str()) != 1) distrust(host, X509_V_ERR_HOSTNAME_MISMATCH);
    SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, host.data());
  }
  boost::system::error_code fault;
  co_await tls_->async_handshake(ssl::stream_base::client,
                                 asio::redirect_error(asio::use_awaitable, fault));
  if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    distrust(host, verdict);
  }
  if (fault) throw boost::system::system_error(fault);
}

Task<> Stream::read(std::string& input, std::size_t most) {
  const std::size_t had = input.size();
  input.resize(had + most);
  const asio::mutable_buffer room = asio::buffer(input) + had;
  boost::system::error_code fault;
  auto token = asio::redirect_error(asio::use_awaitable, fault);
  std::size_t got = 0;
  if (tls_) {
    got = co_await tls_->async_read_some(room, token);
  } else {
    got = co_await socket_.async_read_some(room, token);
  }
  input.resize(had + got);
  if (fault) throw boost::system::system_error(fault);
}

Task<> Stream::write(std::string_view first, std::string_view second) {
  const std::array<asio::const_buffer, 2> parts{asio::buffer(first), asio::buffer(second)};
  if (tls_) {
    co_await asio::async_write(*tls_, parts, asio::use_awaitable);
  } else {
    co_await asio::async_write(socket_, parts, asio::use_awaitable);
  }
}

bool Stream::hung_up() {
  pollfd watch{.fd = socket_.native_handle(), .events = POLLRDHUP};
  return poll(&watch, 1, 0) > 0;
}

}  // namespace parley::http
