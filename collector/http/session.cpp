#include "collector/http/session.h"

#include <cstring>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/format.h>

#include "collector/http/codec.h"

namespace parley::http {
namespace {

constexpr std::size_t kHeaderReadBytes = 4 << 10;
constexpr std::size_t kBodyReadBytes = 64 << 10;
constexpr std::size_t kStrideBytes = 1 << 20;  // must pass within Limits::patience
constexpr std::chrono::milliseconds kFarewell{2000};

struct Peer {
  std::string name;
  std::optional<std::uint32_t> uid;
};

Peer unix_peer(Socket& socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
    throw boost::system::system_error(errno, boost::system::system_category());
  }
  return {fmt::format("uid {}", credentials.uid), credentials.uid};
}

Peer tcp_peer(Socket& socket) {
  const Protocol::endpoint generic = socket.remote_endpoint();
  asio::ip::tcp::endpoint endpoint;
  std::memcpy(endpoint.data(), generic.data(), generic.size());
  return {endpoint.address().to_string()};
}

class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Socket socket, Peer peer, Service& service, Door& door)
      : service_(service),
        limits_(service.options.limits),
        door_(door),
        peer_(std::move(peer)),
        load_(door.peers[peer_.name]),
        stream_(std::move(socket)),
        deadline_(stream_.socket().get_executor()),
        answered_(stream_.socket().get_executor()),
        turned_away_(lack_of_room()) {
    ++(turned_away_ ? door_.being_refused : door_.connections);
    ++load_.connections;
  }

  ~Session() {
    hold(0);
    forget_reply();
    --(turned_away_ ? door_.being_refused : door_.connections);
    if (--load_.connections == 0) door_.peers.erase(peer_.name);
  }

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // An I/O failure ends it by an exception, which nobody needs to hear of.
  static Task<> run(std::shared_ptr<Session> self) {
    if (self->door_.being_refused > kMostBeingRefused && self->turned_away_) co_return;
    std::optional<Response> farewell = self->turned_away_;
    try {
      if (self->door_.tls) co_await self->secure();
      for (bool open = !farewell; open;) open = co_await self->serve_one();
    } catch (const Unacceptable& error) {
      farewell = refusal(error.status(), error.diagnostic().message);
    }
    if (farewell) co_await self->refuse(*farewell);
  }

 private:
  std::optional<Response> lack_of_room() const {
    if (load_.connections >= limits_.connections_per_peer) {
      return refusal(429, fmt::format("{} is at the limit of {} connections; close some",
                                      peer_.name, limits_.connections_per_peer));
    }
    if (door_.connections < limits_.connections) return std::nullopt;
    return refusal(503, fmt::format("the server is at its limit of {} connections; try again later",
                                    limits_.connections));
  }

  Task<> secure() {
    constexpr char kTlsHandshake = 0x16;
    expire_after(turned_away_ ? kFarewell : limits_.patience, Socket::shutdown_both);
    char first = 0;
    co_await stream_.socket().async_receive(asio::buffer(&first, 1), Socket::message_peek,
                                            asio::use_awaitable);
    if (first != kTlsHandshake) throw Unacceptable(400, "this port speaks only TLS; use https://");
    co_await stream_.accept_tls(*door_.tls);
  }

  // Returns whether the connection stays open.
  Task<bool> serve_one() {
    expire_after(is_new_ ? limits_.patience : limits_.idle, Socket::shutdown_both);
    if (input_.empty()) co_await stream_.read(input_, kHeaderReadBytes);
    is_new_ = false;

    Decoder<Request> decoder(limits_.header_bytes, limits_.body_bytes);
    Request request = co_await read_header(decoder);
    if (!decoder.done()) {
      screen(request);
      co_await read_body(decoder);
      request.body = decoder.take_body();
    }
    if (service_.stopping) co_return false;
    const bool wants_body = request.method != "HEAD";
    dispatch(std::move(request));
    if (!reply_) co_await await_reply();
    if (!reply_) co_return false;
    co_await write(*reply_, decoder.keep_alive(), wants_body);
    forget_reply();
    co_return decoder.keep_alive();
  }

  Task<Request> read_header(Decoder<Request>& decoder) {
    expire_after(limits_.patience, Socket::shutdown_receive);
    for (decoder.feed(input_); !decoder.has_header(); decoder.feed(input_)) {
      co_await read_in_time(kHeaderReadBytes);
    }
    check_load();
    Request request = decoder.without_body();
    request.peer = peer_.name;
    request.peer_uid = peer_.uid;
    co_return request;
  }

  void screen(const Request& request) const {
    if (!service_.options.screen) return;
    if (const std::optional<Response> refused = service_.options.screen(request)) {
      throw Unacceptable(refused->status, refusal_message(*refused));
    }
  }

  Task<> read_body(Decoder<Request>& decoder) {
    if (decoder.expects_continue()) {
      expire_after(limits_.patience, Socket::shutdown_both);
      co_await stream_.write("HTTP/1.1 100 Continue\r\n\r\n");
    }
    std::size_t next_stride = 0;
    for (decoder.feed(input_); !decoder.done(); decoder.feed(input_)) {
      hold(decoder.body_bytes());
      check_load();
      if (decoder.body_bytes() >= next_stride) {
        next_stride = decoder.body_bytes() + kStrideBytes;
        expire_after(limits_.patience, Socket::shutdown_receive);
      }
      co_await read_in_time(kBodyReadBytes);
    }
    hold(0);
    input_.shrink_to_fit();
  }

  Task<> read_in_time(std::size_t most) {
    try {
      co_await stream_.read(input_, most);
    } catch (const boost::system::system_error&) {
      if (!expired_) throw;
    }
    if (!expired_) co_return;
    throw Unacceptable(
        408, fmt::format("the request came too slowly; the limit is {:g} s for its header, and as "
                         "long for each MiB of its body",
                         std::chrono::duration<double>(limits_.patience).count()));
  }

  void dispatch(Request request) {
    deadline_.expires_at(asio::steady_timer::time_point::max());
    const Reply reply = [weak = weak_from_this(), turn = turn_](Response response) {
      if (const auto self = weak.lock()) self->take_reply(turn, std::move(response));
    };
    try {
      service_.handler(std::move(request), reply);
    } catch (const Error& error) {
      reply(refusal(400, to_string(error.diagnostic())));
    } catch (const std::exception& error) {
      service_.log(fmt::format("a request from {} failed: {}", peer_.name, error.what()));
      reply(refusal(500, "the server failed; its log says why"));
    }
  }

  void take_reply(std::uint64_t turn, Response response) {
    if (turn != turn_) return;
    ++turn_;
    ++service_.replies_leaving;
    hold(response.body.size());
    reply_ = std::move(response);
    answered_.cancel();
  }

  void forget_reply() {
    if (!reply_) return;
    --service_.replies_leaving;
    hold(0);
    reply_.reset();
  }

  // Or until the client leaves, so that a long poll does not hold its place.
  Task<> await_reply() {
    answered_.expires_at(asio::steady_timer::time_point::max());
    stream_.socket().async_wait(Socket::wait_read, [weak = weak_from_this()](const auto& fault) {
      const auto self = weak.lock();
      if (self && !fault && self->stream_.hung_up()) self->answered_.cancel();
    });
    boost::system::error_code woken;
    co_await answered_.async_wait(asio::redirect_error(asio::use_awaitable, woken));
    stream_.socket().cancel();
  }

  Task<> write(const Response& response, bool keep_alive, bool with_body) {
    std::string header = encode_header(response, keep_alive);
    std::string_view rest = with_body ? response.body : std::string_view();
    for (; !header.empty() || !rest.empty(); header.clear()) {
      const std::string_view stride = rest.substr(0, kStrideBytes);
      rest.remove_prefix(stride.size());
      expire_after(limits_.patience, Socket::shutdown_both);
      try {
        co_await stream_.write(header, stride);
      } catch (const boost::system::system_error&) {
        if (expired_) service_.log(fmt::format("cut off {}: it reads too slowly", peer_.name));
        throw;
      }
    }
  }

  Task<> refuse(const Response& response) {
    service_.log(fmt::format("refused {}: {}", peer_.name, refusal_message(response)));
    hold(0);
    co_await write(response, false, true);
    // To close with input unread would reset the connection, and the refusal could be lost.
    stream_.socket().shutdown(Socket::shutdown_send);
    expire_after(kFarewell, Socket::shutdown_both);
    for (input_.clear(); !expired_; input_.clear()) co_await stream_.read(input_, kBodyReadBytes);
  }

  // Shutting down, unlike cancelling, also stops an operation that is between two of its steps.
  void expire_after(std::chrono::milliseconds delay, Socket::shutdown_type what) {
    expired_ = false;
    deadline_.expires_after(delay);
    deadline_.async_wait([weak = weak_from_this(), what](boost::system::error_code fault) {
      const auto self = weak.lock();
      if (fault || !self || self->deadline_.expiry() > std::chrono::steady_clock::now()) return;
      self->expired_ = true;
      self->stream_.socket().shutdown(what, fault);
    });
  }

  void hold(std::size_t bytes) { load_.bytes += bytes - std::exchange(held_bytes_, bytes); }

  // A request's own bytes are left out, so that one of any allowed size can pass.
  void check_load() const {
    if (load_.bytes - held_bytes_ <= limits_.bytes_per_peer) return;
    throw Unacceptable(429, fmt::format("{} has more than the limit of {} on its way; let those "
                                        "requests finish",
                                        peer_.name, format_bytes(limits_.bytes_per_peer)));
  }

  Service& service_;
  const Limits& limits_;
  Door& door_;
  Peer peer_;
  Door::Load& load_;
  Stream stream_;
  asio::steady_timer deadline_;
  asio::steady_timer answered_;  // never expires; cancelling it wakes await_reply()
  std::optional<Response> turned_away_;
  std::string input_;
  std::optional<Response> reply_;
  std::uint64_t turn_ = 0;  // which request a Reply may answer
  std::size_t held_bytes_ = 0;
  bool is_new_ = true;
  bool expired_ = false;
};

}  // namespace

void start_session(Socket socket, Service& service, Door& door) {
  close_on_exec(socket.native_handle());
  if (door.is_tcp) socket.set_option(asio::ip::tcp::no_delay(true));
  Peer peer = door.is_tcp ? tcp_peer(socket) : unix_peer(socket);
  const auto executor = socket.get_executor();
  auto session = std::make_shared<Session>(std::move(socket), std::move(peer), service, door);
  asio::co_spawn(executor, Session::run(std::move(session)), asio::detached);
}

}  // namespace parley::http
