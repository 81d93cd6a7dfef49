#include "collector/http/client.h"

#include <algorithm>
#include <atomic>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/format.h>

#include "collector/http/codec.h"
#include "collector/http/stream.h"

namespace parley::http {

class Client::Impl {
 public:
  explicit Impl(Endpoint endpoint) : endpoint_(std::move(endpoint)) {
    if (std::any_of(endpoint_.token.begin(), endpoint_.token.end(),
                    [](char c) { return c <= ' ' || c > '~'; })) {
      throw Error("a token is one word; use just what 'parley token create' printed");
    }
    if (endpoint_.remote) tls_ = client_context(endpoint_.ca_file);
  }

  const Endpoint& endpoint() const { return endpoint_; }

  Response send(const Request& request, std::chrono::milliseconds timeout) {
    sent_ = false;
    abandoned_ = false;
    if (cancelled_.exchange(false)) fail("the request was cancelled");
    const Clock::time_point deadline = Clock::now() + timeout;
    std::optional<std::exception_ptr> ending;
    Response response;
    io_.restart();
    asio::co_spawn(io_, exchange(request, response),
                   [&ending](const std::exception_ptr& failure) { ending = failure; });
    while (!ending && !cancelled_ && Clock::now() < deadline) io_.run_one_until(deadline);
    if (!ending) abandon(timeout);
    if (*ending) explain(*ending);
    last_used_ = Clock::now();
    return response;
  }

  void cancel() {
    cancelled_ = true;
    asio::post(io_, [] {});  // wakes send()
  }

 private:
  using Clock = std::chrono::steady_clock;
  // Well within the server's limit, so that it never closes a connection as a request leaves.
  static constexpr std::chrono::seconds kLongestIdle{60};
  static constexpr std::size_t kMostHeaderBytes = 64 << 10;
  static constexpr std::size_t kMostBodyBytes = std::size_t{16} << 30;
  static constexpr std::size_t kReadBytes = 64 << 10;

  Task<> exchange(const Request& request, Response& response) {
    if (!stream_ || stream_->hung_up() || Clock::now() - last_used_ > kLongestIdle) {
      co_await connect();
    }
    const std::string header = encode_header(request, host(), endpoint_.token);
    sent_ = true;
    try {
      co_await stream_->write(header, request.body);
    } catch (const boost::system::system_error&) {
      // A server that stops reading may have said why.
    }
    Decoder<Response> decoder(kMostHeaderBytes, kMostBodyBytes);
    for (std::string input; !decoder.done();) {
      co_await stream_->read(input, kReadBytes);
      if (!decoder.has_header()) decoder.feed(input);
      if (decoder.has_header()) decoder.feed(input);
    }
    response = decoder.without_body();
    response.body = decoder.take_body();
    if (!decoder.keep_alive()) stream_.reset();
  }

  Task<> connect() {
    boost::system::error_code fault;
    if (endpoint_.remote) {
      const auto addresses = asio::ip::tcp::resolver(io_).resolve(
          endpoint_.remote->host, std::to_string(endpoint_.remote->port),
          asio::ip::tcp::resolver::numeric_service);
      for (const auto& address : addresses) {
        fault = co_await connect_to(address.endpoint());
        if (!fault) break;
      }
    } else {
      const SocketFile file(endpoint_.socket);
      fault = co_await connect_to(file.endpoint());
    }
    if (fault) throw boost::system::system_error(fault);
    if (!endpoint_.remote) co_return;
    stream_->socket().set_option(asio::ip::tcp::no_delay(true));
    co_await stream_->connect_tls(*tls_, endpoint_.remote->host);
  }

  Task<boost::system::error_code> connect_to(Protocol::endpoint address) {
    boost::system::error_code fault = asio::error::operation_aborted;
    if (abandoned_) co_return fault;
    stream_.emplace(Socket(io_, address.protocol()));
    close_on_exec(stream_->socket().native_handle());
    co_await stream_->socket().async_connect(address,
                                             asio::redirect_error(asio::use_awaitable, fault));
    co_return fault;
  }

  std::string host() const {
    if (!endpoint_.remote) return "localhost";
    return to_url(*endpoint_.remote).substr(std::string_view("https://").size());
  }

  // Unwinds the exchange under way.
  [[noreturn]] void abandon(std::chrono::milliseconds timeout) {
    abandoned_ = true;
    if (stream_) stream_->socket().close();
    io_.run();
    if (cancelled_.exchange(false)) fail("the request was cancelled");
    fail(fmt::format("waited {:g} s", std::chrono::duration<double>(timeout).count()));
  }

  [[noreturn]] void explain(const std::exception_ptr& failure) {
    stream_.reset();
    try {
      std::rethrow_exception(failure);
    } catch (const Unacceptable& error) {
      throw Error(fmt::format("{} is no Parley server: {}", to_string(endpoint_), error.what()));
    } catch (const boost::system::system_error& error) {
      if (!endpoint_.remote && error.code() == asio::error::access_denied) {
        throw Error({endpoint_.socket},
                    "permission denied; ask its owner to let you into the folder");
      }
      fail(sent_ ? "the connection was lost" : error.code().message());
    }
  }

  [[noreturn]] void fail(std::string_view why) {
    stream_.reset();
    throw Unreachable(fmt::format("no answer from {}: {}", to_string(endpoint_), why), sent_);
  }

  Endpoint endpoint_;
  TlsContext tls_;
  asio::io_context io_;
  std::optional<Stream> stream_;
  Clock::time_point last_used_;
  bool sent_ = false;
  bool abandoned_ = false;
  std::atomic<bool> cancelled_ = false;
};

std::string to_string(const Endpoint& endpoint) {
  return endpoint.remote ? to_url(*endpoint.remote) : endpoint.socket;
}

Client::Client(Endpoint endpoint) : impl_(std::make_unique<Impl>(std::move(endpoint))) {}
Client::~Client() = default;
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;

const Endpoint& Client::endpoint() const { return impl_->endpoint(); }

Response Client::send(const Request& request, std::chrono::milliseconds timeout) {
  return impl_->send(request, timeout);
}

void Client::cancel() { impl_->cancel(); }

}  // namespace parley::http
