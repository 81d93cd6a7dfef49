#include "collector/http/server.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <list>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "classad/support/error.h"
#include "collector/http/session.h"

namespace parley::http {
namespace {

using Acceptor = asio::basic_socket_acceptor<Protocol>;
using namespace std::chrono_literals;

// Raises the limit on open files as far as needed or allowed, leaving some for the rest of the
// process.
std::size_t affordable_connections(std::size_t wanted, std::size_t doors) {
  const std::size_t spare = 256 + doors * kMostBeingRefused;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::clamp<rlim_t>(wanted * doors + spare, files.rlim_cur, files.rlim_max);
  setrlimit(RLIMIT_NOFILE, &files);
  const std::size_t room = files.rlim_cur - std::min<std::size_t>(spare, files.rlim_cur / 2);
  return std::min(wanted, room / doors);
}

void listen_at(Acceptor& acceptor, const Protocol::endpoint& address) {
  acceptor.open(address.protocol());
  close_on_exec(acceptor.native_handle());
  acceptor.set_option(Acceptor::reuse_address(true));
  acceptor.bind(address);
  acceptor.listen();
}

void listen_on_file(Acceptor& acceptor, const std::string& path) {
  struct stat old {};
  if (lstat(path.c_str(), &old) == 0 && S_ISSOCK(old.st_mode)) unlink(path.c_str());
  try {
    listen_at(acceptor, SocketFile(path).endpoint());
  } catch (const boost::system::system_error& error) {
    throw Error({path}, fmt::format("cannot make the socket: {}; choose another folder with --dir",
                                    error.code().message()));
  }
  // Who may do what is decided for each request, from the peer's credentials.
  chmod(path.c_str(), 0666);
}

// Returns the port taken.
std::uint16_t listen_on_port(Acceptor& acceptor, const HostPort& address) {
  using asio::ip::tcp;
  try {
    tcp::endpoint endpoint = *tcp::resolver(acceptor.get_executor())
                                  .resolve(address.host, std::to_string(address.port),
                                           tcp::resolver::passive | tcp::resolver::numeric_service)
                                  .begin();
    listen_at(acceptor, endpoint);
    const Protocol::endpoint bound = acceptor.local_endpoint();
    std::memcpy(endpoint.data(), bound.data(), bound.size());
    return endpoint.port();
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot listen at {}, port {}: {}; choose another address or port",
                            address.host, address.port, error.code().message()));
  }
}

void rethrow_if_any(const std::exception_ptr& failure) {
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

class Server::Impl {
 public:
  Impl(ServerOptions given, Handler handler) : service_{std::move(given), std::move(handler)} {
    ServerOptions& options = service_.options;
    options.limits.connections =
        affordable_connections(options.limits.connections, options.tls ? 2 : 1);
    if (options.tls) {
      tcp_door_.tls = server_context(options.tls->certificate, options.tls->key);
      options.tls->address.port = listen_on_port(tcp_acceptor_, options.tls->address);
    } else if (options.loopback) {
      options.loopback = listen_on_port(tcp_acceptor_, {"127.0.0.1", *options.loopback});
    }
    if (tcp_acceptor_.is_open()) {
      asio::co_spawn(io_, admit(tcp_acceptor_, tcp_door_), rethrow_if_any);
    }
    if (options.socket.empty()) return;
    listen_on_file(unix_acceptor_, options.socket);
    asio::co_spawn(io_, admit(unix_acceptor_, unix_door_), rethrow_if_any);
  }

  ~Impl() { unlink(service_.options.socket.c_str()); }

  const ServerOptions& options() const { return service_.options; }
  asio::io_context& io() { return io_; }

  void after(std::chrono::milliseconds delay, std::function<void()> task) {
    const auto timer = std::make_shared<asio::steady_timer>(io_, delay);
    timer->async_wait([timer, task = std::move(task)](const auto& /*fault*/) { task(); });
  }

  void on_signal(int signal, std::function<void()> action) {
    asio::co_spawn(io_, obey(signals_.emplace_back(io_, signal), std::move(action)),
                   rethrow_if_any);
    // Asio leaves this to us, and whoever started the program may have blocked the signal.
    sigset_t one{};
    sigemptyset(&one);
    sigaddset(&one, signal);
    pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  }

  void wind_down(std::chrono::steady_clock::time_point deadline) {
    service_.stopping = true;
    unix_acceptor_.close();
    tcp_acceptor_.close();
    if (service_.replies_leaving == 0 || std::chrono::steady_clock::now() >= deadline) {
      return io_.stop();
    }
    after(2ms, [this, deadline] { wind_down(deadline); });
  }

 private:
  Task<> admit(Acceptor& acceptor, Door& door) {
    asio::steady_timer pause(io_);
    while (!service_.stopping) {
      boost::system::error_code fault;
      Socket socket(io_);
      co_await acceptor.async_accept(socket, asio::redirect_error(asio::use_awaitable, fault));
      if (!fault) {
        welcome(std::move(socket), door);
      } else if (!service_.stopping) {
        service_.log(fmt::format("cannot accept a connection: {}", fault.message()));
        pause.expires_after(200ms);
        co_await pause.async_wait(asio::use_awaitable);
      }
    }
  }

  void welcome(Socket socket, Door& door) {
    try {
      start_session(std::move(socket), service_, door);
    } catch (const boost::system::system_error&) {
      // The peer has left already.
    }
  }

  static Task<> obey(asio::signal_set& signals, std::function<void()> action) {
    while (true) {
      co_await signals.async_wait(asio::use_awaitable);
      action();
    }
  }

  // Sessions die with `io_`, and use these to the last.
  Service service_;
  Door unix_door_;
  Door tcp_door_{.is_tcp = true};
  asio::io_context io_{1};
  Acceptor unix_acceptor_{io_};
  Acceptor tcp_acceptor_{io_};
  std::list<asio::signal_set> signals_;
};

Server::Server(ServerOptions options, Handler handler)
    : impl_(std::make_unique<Impl>(std::move(options), std::move(handler))) {}

Server::~Server() = default;

std::optional<HostPort> Server::tls_address() const {
  const std::optional<TlsListener>& tls = impl_->options().tls;
  return tls ? std::optional(tls->address) : std::nullopt;
}

std::optional<std::uint16_t> Server::loopback_port() const { return impl_->options().loopback; }

void Server::run() { impl_->io().run(); }

void Server::stop() {
  post([this] { impl_->wind_down(std::chrono::steady_clock::now() + 1s); });
}

void Server::post(std::function<void()> task) { asio::post(impl_->io(), std::move(task)); }

void Server::after(std::chrono::milliseconds delay, std::function<void()> task) {
  impl_->after(delay, std::move(task));
}

void Server::on_signal(int signal, std::function<void()> action) {
  impl_->on_signal(signal, std::move(action));
}

}  // namespace parley::http
