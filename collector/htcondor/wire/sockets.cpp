#include "collector/htcondor/wire/sockets.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <optional>
#include <thread>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "collector/htcondor/wire/unreachable.h"

namespace parley::wire {
namespace {

namespace asio = boost::asio;
namespace fs = std::filesystem;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;
using Local = asio::local::stream_protocol;

void refuse_fault(const error_code& fault) {
  if (fault == asio::error::eof || fault == asio::error::connection_reset ||
      fault == asio::error::broken_pipe) {
    throw Unreachable("it hung up");
  }
  if (fault) throw Unreachable(fault.message());
}

asio::ip::address unmapped(const asio::ip::address& ip) {
  if (!ip.is_v6() || !ip.to_v6().is_v4_mapped()) return ip;
  return asio::ip::make_address_v4(asio::ip::v4_mapped, ip.to_v6());
}

// Each runs an event loop of its own, and only while it waits.
class Socket final : public Transport {
 public:
  explicit Socket(Waiting waiting) : waiting_(std::move(waiting)) {}

  void connect(const tcp::endpoint& endpoint) {
    wait([&](const auto& done) { socket_.async_connect(endpoint, done); });
    meet_peer();
  }

  // Reading and writing care nothing for the protocol that is named here.
  void adopt(int descriptor) { socket_.assign(tcp::v6(), descriptor); }

  void meet_peer() {
    socket_.set_option(tcp::no_delay(true));
    peer_ = unmapped(socket_.remote_endpoint().address());
    peer_is_local_ = peer_.is_loopback() || peer_ == unmapped(socket_.local_endpoint().address());
  }

  // condor_shared_port sends one message, and then one byte that carries the descriptor.
  int receive_descriptor() {
    constexpr std::string_view kPassSocket("\1\0\0\0\10\0\0\0\0\0\0\0\114", 13);
    std::string message(kPassSocket.size(), '\0');
    for (std::span<char> rest(message); !rest.empty();) rest = rest.subspan(read_some(rest));
    wait([&](const auto& done) { socket_.async_wait(tcp::socket::wait_read, done); });

    iovec byte{message.data(), 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{.msg_iov = &byte,
                  .msg_iovlen = 1,
                  .msg_control = control.data(),
                  .msg_controllen = CMSG_LEN(sizeof(int))};
    const bool passed = message == kPassSocket &&
                        recvmsg(socket_.native_handle(), &header, MSG_DONTWAIT) == 1 &&
                        CMSG_FIRSTHDR(&header) && CMSG_FIRSTHDR(&header)->cmsg_type == SCM_RIGHTS;
    if (!passed) throw Error("it handed no connection over");
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(CMSG_FIRSTHDR(&header)), sizeof descriptor);
    return descriptor;
  }

  std::size_t read_some(std::span<char> buffer) override {
    return wait([&](const auto& done) {
      socket_.async_read_some(asio::buffer(buffer.data(), buffer.size()), done);
    });
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      bytes.remove_prefix(
          wait([&](const auto& done) { socket_.async_write_some(asio::buffer(bytes), done); }));
    }
  }

  void set_deadline(Clock::time_point deadline) override { waiting_.deadline = deadline; }

  bool is_quiet() override {
    char byte = 0;
    return recv(socket_.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
  }

  std::string peer_ip() const override { return peer_.to_string(); }
  bool peer_is_local() const override { return peer_is_local_; }

 private:
  template <typename Start>
  std::size_t wait(const Start& start) {
    if (given_up_) throw Unreachable("the connection was given up");
    outcome_.reset();
    start([this](error_code fault, std::size_t size = 0) { outcome_.emplace(fault, size); });
    loop_.restart();
    if (!waiting_.stop.stop_requested()) {
      loop_.run_until(std::min(waiting_.deadline, Clock::now() + waiting_.patience));
    }
    if (!outcome_) give_up();
    refuse_fault(outcome_->first);
    return outcome_->second;
  }

  [[noreturn]] void give_up() {
    given_up_ = true;
    error_code ignored;
    socket_.close(ignored);
    if (waiting_.stop.stop_requested()) throw Unreachable("Parley stopped waiting for it");
    if (Clock::now() >= waiting_.deadline) throw Unreachable("it did not finish in time");
    throw Unreachable(fmt::format("it did not answer for {:g} s",
                                  std::chrono::duration<double>(waiting_.patience).count()));
  }

  Waiting waiting_;
  asio::io_context loop_{1};
  tcp::socket socket_{loop_};
  std::stop_callback<std::function<void()>> on_stop_{waiting_.stop, [this] { loop_.stop(); }};
  std::optional<std::pair<error_code, std::size_t>> outcome_;
  bool given_up_ = false;
  asio::ip::address peer_;
  bool peer_is_local_ = false;
};

// Owns a descriptor on its way from one event loop to another.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  std::unique_ptr<Socket> open(const Waiting& waiting) {
    auto socket = std::make_unique<Socket>(waiting);
    socket->adopt(number_);
    number_ = -1;
    return socket;
  }

 private:
  int number_;
};

std::unique_ptr<Transport> open_arrival(Descriptor& accepted, bool handed_over,
                                        const Waiting& waiting) try {
  std::unique_ptr<Socket> socket = accepted.open(waiting);
  if (handed_over) socket = Descriptor(socket->receive_descriptor()).open(waiting);
  socket->meet_peer();
  return socket;
} catch (const boost::system::system_error& error) {
  throw Unreachable(error.code().message());
}

}  // namespace

void allow_many_connections() {
  constexpr rlim_t kAmple = 65'536;
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = std::clamp(kAmple, files.rlim_cur, files.rlim_max);
  setrlimit(RLIMIT_NOFILE, &files);
}

std::unique_ptr<Transport> connect_to(std::span<const Endpoint> endpoints, const Waiting& waiting) {
  std::string last_fault = "it has no address";
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      last_fault = error.what();
    } catch (const boost::system::system_error& error) {
      last_fault = error.code().message();
    }
  };
  for (const Endpoint& endpoint : endpoints) {
    std::vector<tcp::endpoint> found;
    attempt([&] {
      asio::io_context loop;
      const auto entries = tcp::resolver(loop).resolve(endpoint.host, std::to_string(endpoint.port),
                                                       tcp::resolver::numeric_service);
      found.assign(entries.begin(), entries.end());
    });
    for (const tcp::endpoint& place : found) {
      std::unique_ptr<Transport> connected;
      attempt([&] {
        auto socket = std::make_unique<Socket>(waiting);
        socket->connect(place);
        connected = std::move(socket);
      });
      if (connected) return connected;
    }
  }
  throw Unreachable("cannot connect: " + last_fault);
}

class Listener::Impl {
 public:
  Impl(const Endpoint& endpoint, std::string path, std::function<void(Arrival)> on_arrival)
      : path_(std::move(path)),
        on_arrival_(std::move(on_arrival)),
        port_(loop_, {asio::ip::make_address(endpoint.host), endpoint.port}),
        endpoint_{endpoint.host, port_.local_endpoint().port()} {
    accept(port_, false);
    if (!path_.empty()) {
      std::error_code ignored;  // Binding tells of any fault.
      fs::create_directory(fs::path(path_).parent_path(), ignored);
      if (fs::is_socket(path_, ignored)) fs::remove(path_, ignored);
      accept(handovers_.emplace(loop_, Local::endpoint(path_)), true);
      keep_fresh();
    }
    thread_ = std::jthread([this] { loop_.run(); });
  }

  ~Impl() {
    loop_.stop();
    if (std::error_code ignored; !path_.empty()) fs::remove(path_, ignored);
  }

  const Endpoint& endpoint() const { return endpoint_; }

 private:
  template <typename Acceptor>
  void accept(Acceptor& acceptor, bool handed_over) {
    acceptor.async_accept([this, &acceptor, handed_over](error_code fault, auto socket) {
      if (fault) {
        // Most likely there are no descriptors left, and asking again at once would spin.
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      } else {
        const auto accepted = std::make_shared<Descriptor>(socket.release());
        on_arrival_([=](const Waiting& how) { return open_arrival(*accepted, handed_over, how); });
      }
      accept(acceptor, handed_over);
    });
  }

  // condor_preen removes sockets that look abandoned.
  void keep_fresh() {
    std::error_code ignored;
    fs::last_write_time(path_, fs::file_time_type::clock::now(), ignored);
    freshness_.expires_after(std::chrono::minutes(15));
    freshness_.async_wait([this](error_code) { keep_fresh(); });
  }

  std::string path_;
  std::function<void(Arrival)> on_arrival_;
  asio::io_context loop_{1};
  tcp::acceptor port_;
  Endpoint endpoint_;
  std::optional<Local::acceptor> handovers_;
  asio::steady_timer freshness_{loop_};
  std::jthread thread_;
};

Listener::Listener(const Endpoint& endpoint, const std::string& shared_port_socket,
                   std::function<void(Arrival)> on_arrival) try
    : impl_(std::make_unique<Impl>(endpoint, shared_port_socket, std::move(on_arrival))) {
} catch (const boost::system::system_error& error) {
  throw Error(fmt::format("cannot listen on {}{}{}: {}", to_string(endpoint),
                          shared_port_socket.empty() ? "" : " and ", shared_port_socket,
                          error.code().message()));
}

Listener::~Listener() = default;

Endpoint Listener::endpoint() const { return impl_->endpoint(); }

}  // namespace parley::wire
