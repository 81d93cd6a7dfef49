#include <array>
#include <atomic>
#include <future>
#include <thread>

#include <arpa/inet.h>
#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <sys/un.h>
#include <unistd.h>

#include "collector/http/codec.h"
#include "collector/http/server.h"
#include "tests/tools/live_pool.h"

namespace parley::http {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using testing::eventually;
using namespace std::chrono_literals;

constexpr std::size_t kLargeReply = 8 << 20;

// A server on its own thread that echoes requests, with a few paths that do otherwise.
class EchoServer {
 public:
  explicit EchoServer(Limits limits = {}, const std::string& folder = "pool",
                      const std::string& subject = "IP:127.0.0.1")
      : socket_(files_.path(folder + "/echo.sock")), limits_(limits) {
    files_.write(folder + "/made", "");
    testing::make_certificate(files_, "echo", subject);
    start();
  }
  ~EchoServer() { stop(); }

  void start() {
    server_.emplace(
        ServerOptions{
            .socket = socket_,
            .tls = TlsListener{{"127.0.0.1", 0}, files_.path("echo.pem"), files_.path("echo.key")},
            .limits = limits_,
            .screen =
                [](const Request& request) {
                  return request.token == "stranger" ? std::optional(refusal(401, "who?"))
                                                     : std::nullopt;
                },
            .log = [this](const std::string& line) { cut_off += line.starts_with("cut off"); }},
        [this](const Request& request, const Reply& reply) { handle(request, reply); });
    thread_ = std::thread([this] { server_->run(); });
  }

  void stop() {
    if (!server_) return;
    server_->stop();
    thread_.join();
    server_.reset();
  }

  Endpoint local() const { return {.socket = socket_}; }
  Endpoint remote() const {
    return {.remote = server_->tls_address(), .ca_file = files_.path("echo.pem")};
  }
  Endpoint endpoint(bool tls) const { return tls ? remote() : local(); }

  void answer_kept() {
    server_->post([this] { server_->after(1ms, [this] { kept_({.body = "at last"}); }); });
  }

  std::atomic<int> kept = 0;
  std::atomic<int> cut_off = 0;

 private:
  void handle(const Request& request, const Reply& reply) {
    if (request.path == "/refuse") throw Error("not so");
    if (request.path == "/break") throw std::logic_error("a secret");
    if (request.path == "/large") return reply({.body = std::string(kLargeReply, 'x')});
    if (request.path == "/keep") {
      kept_ = reply;
      ++kept;
      return;
    }
    std::string echo = fmt::format("{} {} {} {} [{}]", request.method, request.path, request.peer,
                                   request.peer_uid.has_value(), request.token);
    for (const auto& [name, value] : request.query) echo += fmt::format(" {}:{}", name, value);
    reply({.body = echo + " " + request.body});
  }

  testing::Scratch files_;
  std::string socket_;
  Limits limits_;
  Reply kept_;
  std::optional<Server> server_;
  std::thread thread_;
};

// A connection that sends whatever bytes it is given.
class RawConnection {
 public:
  explicit RawConnection(const Endpoint& endpoint, std::string_view bytes = {})
      : socket_(socket(endpoint.remote ? AF_INET : AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    if (endpoint.remote) {
      connect_to(sockaddr_in{AF_INET, htons(endpoint.remote->port), {htonl(INADDR_LOOPBACK)}});
    } else {
      sockaddr_un address{AF_UNIX};
      endpoint.socket.copy(address.sun_path, sizeof address.sun_path - 1);
      connect_to(address);
    }
    write(bytes);
  }
  ~RawConnection() { close(socket_); }

  void write(std::string_view bytes) const {
    send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  std::string read_some() const {
    std::array<char, 4096> block{};
    return {block.data(), static_cast<std::size_t>(
                              std::max<ssize_t>(0, recv(socket_, block.data(), block.size(), 0)))};
  }
  std::string read_to_end() const {
    std::string all;
    for (std::string part; !(part = read_some()).empty();) all += part;
    return all;
  }

 private:
  template <typename Address>
  void connect_to(const Address& address) {
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }

  int socket_;
};

std::string verdict(const Endpoint& endpoint, const Request& request = {.path = "/"}) {
  const Response response = Client(endpoint).send(request);
  return fmt::format("{} {}", response.status, response.ok() ? "" : refusal_message(response));
}

TEST_CASE("a request arrives as it was sent, with who sent it") {
  const EchoServer server({}, std::string(200, 'd'));
  const bool tls = GENERATE(false, true);
  Endpoint endpoint = server.endpoint(tls);
  endpoint.token = "secret";
  Client client(endpoint);
  const std::string peer = tls ? "127.0.0.1 false" : fmt::format("uid {} true", geteuid());
  for (const std::string& body :
       {std::string(), std::string(3 << 20, 'b'), std::string("\0\r\n", 3)}) {
    const Response response = client.send({"PUT", "/a b+?", {{"x&", "é=+% \r\n"}}, body});
    CHECK((response.body == fmt::format("PUT /a b+? {} [secret] x&:é=+% \r\n {}", peer, body)));
  }
  CHECK(verdict(endpoint, {.path = "/refuse"}) == "400 not so");
  CHECK(verdict(endpoint, {.path = "/break"}) == "500 the server failed; its log says why");
}

TEST_CASE("other clients may pipeline, send chunks and ask before sending") {
  const EchoServer server;
  const RawConnection raw(server.local(),
                          "POST /one HTTP/1.1\r\nExpect: 100-continue\r\n"
                          "Transfer-Encoding: chunked\r\n\r\n");
  CHECK_THAT(raw.read_some(), StartsWith("HTTP/1.1 100"));
  raw.write(
      "2\r\nab\r\n1\r\nc\r\n0\r\n\r\nHEAD /two HTTP/1.1\r\n\r\nGET /three?a=b+c HTTP/1.0\r\n\r\n");
  CHECK_THAT(raw.read_to_end(), Contains("[] abc") && !Contains("/two") && Contains("a:b c"));
}

TEST_CASE("what is not HTTP, or not TLS, is told so") {
  const EchoServer server;
  for (const auto& [bytes, answer] :
       {std::pair{"hello\r\n\r\n", "not HTTP"},
        {"GET /%zz HTTP/1.1\r\n\r\n", "%25"},
        {"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\nGET / HTTP/1.1\r\n\r\n",
         "not compressed"},
        {"POST ? HTTP/1.1\r\n\r\n", "no path"},
        {"GET /?a=1&a=2 HTTP/1.1\r\n\r\n", "given twice"},
        {"GET / HTTP/1.1\r\nAuthorization: Basic eA==\r\n\r\n", "Bearer TOKEN"}}) {
    CHECK_THAT(RawConnection(server.local(), bytes).read_to_end(), Contains(answer));
  }
  CHECK_THAT(RawConnection(server.remote(), "GET / HTTP/1.1\r\n\r\n").read_to_end(),
             Contains("only TLS"));
}

TEST_CASE("the client trusts only a certificate that is vouched for and names the host") {
  const EchoServer server({}, "pool", "DNS:pool.example.org");
  CHECK_THROWS_WITH(verdict(server.remote()), Contains("a name that its certificate lists"));
  const EchoServer other;
  Endpoint endpoint = other.remote();
  endpoint.remote->host = "localhost";
  CHECK_THROWS_WITH(verdict(endpoint), Contains("hostname mismatch"));
  endpoint = other.remote();
  for (const std::string& authority : {std::string(), server.remote().ca_file}) {
    endpoint.ca_file = authority;
    CHECK_THROWS_WITH(verdict(endpoint), Contains("--ca-file"));
  }
}

TEST_CASE("a request that is too large, or from a stranger, is refused unread") {
  const EchoServer server({.header_bytes = 1024, .body_bytes = 4 << 20, .bytes_per_peer = 1 << 20});
  Endpoint endpoint = server.endpoint(GENERATE(false, true));
  const auto post = [&](std::size_t bytes) {
    return verdict(endpoint, {"POST", "/", {}, std::string(bytes, 'b')});
  };
  CHECK_THAT(verdict(endpoint, {.path = std::string(2000, '/')}),
             StartsWith("431") && Contains("1 KiB"));
  CHECK_THAT(post(5 << 20), StartsWith("413") && Contains("4 MiB"));
  CHECK(post(4 << 20) == "200 ");
  endpoint.token = "stranger";
  CHECK(post(1 << 20) == "401 who?");

  const RawConnection hoarder(server.local(), "GET /large HTTP/1.1\r\n\r\n");
  REQUIRE_THAT(hoarder.read_some(), StartsWith("HTTP/1.1 200"));
  CHECK_THAT(verdict(server.local()), StartsWith("429") && Contains("1 MiB"));
}

TEST_CASE("a field after the last chunk is limited as the header is") {
  const EchoServer server;
  const RawConnection caller(server.local(),
                             "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nX: " +
                                 std::string(66'000, 'x') + "\r\n\r\n");
  CHECK_THAT(caller.read_some(), StartsWith("HTTP/1.1 431"));
}

TEST_CASE("an empty chunked body may come a byte at a time") {
  Decoder<Request> decoder(1 << 10, 1 << 10);
  std::string unread = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  decoder.feed(unread);
  for (const char byte : std::string_view("0\r\n\r\n")) {
    CHECK(!decoder.done());
    unread += byte;
    decoder.feed(unread);
  }
  CHECK(decoder.done());
  CHECK(unread.empty());
}

TEST_CASE("connections are limited, in all and for each peer, and each door counts for itself") {
  const bool in_all = GENERATE(false, true);
  const bool tls = GENERATE(false, true);
  const EchoServer server(in_all ? Limits{.connections = 1} : Limits{.connections_per_peer = 1});
  std::optional<Client> first(server.endpoint(tls));
  REQUIRE(first->send({.path = "/"}).ok());
  CHECK_THAT(verdict(server.endpoint(tls)),
             StartsWith(in_all ? "503" : "429") && Contains("limit of 1 connections"));
  CHECK(verdict(server.endpoint(!tls)) == "200 ");

  // Leaving in the middle of a long poll frees the place.
  CHECK_THROWS_AS(first->send({.path = "/keep"}, 20ms), Unreachable);
  CHECK(eventually([&] { return verdict(server.endpoint(tls)) == "200 "; }));
}

TEST_CASE("slow writers are refused, and slow readers and silent peers are cut off") {
  const EchoServer server({.patience = 100ms});
  const RawConnection header(server.local(), "GET / HTT");
  const RawConnection body(server.local(), "PUT / HTTP/1.1\r\nContent-Length: 9\r\n\r\nab");
  const RawConnection silent(server.remote());
  const RawConnection reader(server.local(), "GET /large HTTP/1.1\r\n\r\n");
  CHECK_THAT(header.read_to_end(), StartsWith("HTTP/1.1 408") && Contains("0.1 s"));
  CHECK_THAT(body.read_to_end(), StartsWith("HTTP/1.1 408"));
  CHECK(silent.read_to_end().empty());
  CHECK(eventually([&] { return server.cut_off == 1; }));
  CHECK(reader.read_to_end().size() < kLargeReply);
}

TEST_CASE("a reply may come later, while others are served, unless the client cancels") {
  EchoServer server;
  Client client(server.endpoint(GENERATE(false, true)));
  const auto poll = [&] { return client.send({.path = "/keep"}).body; };
  auto cancelled = std::async(std::launch::async, poll);
  REQUIRE(eventually([&] { return server.kept == 1; }));
  client.cancel();
  CHECK_THROWS_AS(cancelled.get(), Unreachable);

  auto answered = std::async(std::launch::async, poll);
  REQUIRE(eventually([&] { return server.kept == 2; }));
  CHECK(verdict(server.local()) == "200 ");
  server.answer_kept();
  CHECK(answered.get() == "at last");
}

TEST_CASE("a client finds a server again after its restart") {
  EchoServer server;
  Client client(server.local());
  CHECK(client.send({.path = "/"}).ok());
  server.stop();
  server.start();
  CHECK(client.send({.path = "/"}).ok());
  server.stop();
  CHECK_THROWS_AS(client.send({.path = "/"}), Unreachable);
}

TEST_CASE("addresses are read as people write them") {
  for (const auto& [text, url] : {std::pair{"n1", "https://n1:9680"},
                                  {"HTTPS://n1.example.org:7/", "https://n1.example.org:7"},
                                  {"[::1]", "https://[::1]:9680"},
                                  {"[::1]:80", "https://[::1]:80"}}) {
    CHECK(to_url(parse_host_port(text)) == url);
  }
  for (const char* text : {"", "http://n1", "n1:70000", "n1:", "::1", "n1/v1", "a@n1"}) {
    CHECK_THROWS_AS(parse_host_port(text), Error);
  }
}

}  // namespace
}  // namespace parley::http
