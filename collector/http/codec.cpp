#include "collector/http/codec.h"

#include <algorithm>
#include <stdexcept>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/format.h>

#include "classad/support/text.h"

namespace parley::http {
namespace {

namespace wire = boost::beast::http;

// A page may use its own server's files and routes, and nothing else. It cannot make markup of
// text.
constexpr std::string_view kPageFields =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "Referrer-Policy: no-referrer\r\n";

Request message_of(const wire::request<wire::string_body>& header) {
  constexpr std::string_view kBearer = "Bearer ";
  Request request{.method = std::string(header.method_string())};
  try {
    decode_target(header.target(), request);
  } catch (const Error& error) {
    throw Unacceptable(400, error.diagnostic().message);
  }
  // Beast takes a body in any other coding for none, and would read it as the next request.
  const auto codings = header.equal_range(wire::field::transfer_encoding);
  if (std::any_of(codings.first, codings.second, [](const auto& field) {
        return !equal_ignoring_case(field.value(), "chunked");
      })) {
    throw Unacceptable(400, "send the body with a Content-Length, or chunked and not compressed");
  }
  if (header.count(wire::field::authorization) == 0) return request;
  // Ignoring other credentials would run the request as whoever holds the socket.
  const std::string_view credentials = header[wire::field::authorization];
  if (!starts_with_ignoring_case(credentials, kBearer)) {
    throw Unacceptable(401, "send the token as 'Authorization: Bearer TOKEN'");
  }
  request.token = trim(credentials.substr(kBearer.size()));
  return request;
}

Response message_of(const wire::response<wire::string_body>& header) {
  return {.status = static_cast<int>(header.result_int()),
          .content_type = std::string(header[wire::field::content_type])};
}

}  // namespace

template <typename Message>
struct Decoder<Message>::State {
  wire::parser<std::is_same_v<Message, Request>, wire::string_body> parser;
  std::size_t most_header_bytes = 0;
  std::size_t most_body_bytes = 0;
  std::size_t header_bytes = 0;

  [[noreturn]] void header_too_large() const {
    throw Unacceptable(431, fmt::format("the URL and header are over the limit of {}; shorten them",
                                        format_bytes(most_header_bytes)));
  }

  // Returns how many bytes it took.
  std::size_t put(std::string_view input) {
    const bool in_header = !parser.is_header_done();
    // Beast 1.81 asserts if it is given less than the shortest last chunk twice.
    constexpr std::string_view kLastChunk = "0\r\n\r\n";
    if (!in_header && parser.chunked() && input.starts_with('0') &&
        input.size() < kLastChunk.size()) {
      return 0;
    }
    boost::beast::error_code fault;
    std::size_t taken = 0;
    try {
      taken = parser.put(boost::asio::buffer(input), fault);
    } catch (const std::length_error&) {
      header_too_large();  // Beast's limit on the header leaves out fields after the last chunk.
    }
    if (in_header) header_bytes += taken;
    // A line without an end, also among chunks, must not pile up.
    const bool line_too_long =
        fault == wire::error::need_more && input.size() - taken > most_header_bytes;
    if (fault == wire::error::header_limit || header_bytes > most_header_bytes || line_too_long) {
      header_too_large();
    }
    if (fault == wire::error::body_limit) {
      throw Unacceptable(413, fmt::format("the body is over the limit of {}; send it in parts",
                                          format_bytes(most_body_bytes)));
    }
    if (fault && fault != wire::error::need_more) {
      throw Unacceptable(400, fmt::format("this is not HTTP/1.1: {}", fault.message()));
    }
    return taken;
  }
};

template <typename Message>
Decoder<Message>::Decoder(std::size_t most_header_bytes, std::size_t most_body_bytes)
    : state_(std::make_unique<State>()) {
  state_->most_header_bytes = most_header_bytes;
  state_->most_body_bytes = most_body_bytes;
  state_->parser.header_limit(static_cast<std::uint32_t>(most_header_bytes));
  state_->parser.body_limit(most_body_bytes);
}

template <typename Message>
Decoder<Message>::~Decoder() = default;

template <typename Message>
void Decoder<Message>::feed(std::string& input) {
  const bool had_header = has_header();
  std::string_view rest = input;
  while (!rest.empty() && !done() && has_header() == had_header) {
    const std::size_t taken = state_->put(rest);
    if (taken == 0) break;
    rest.remove_prefix(taken);
  }
  input.erase(0, input.size() - rest.size());
}

template <typename Message>
bool Decoder<Message>::has_header() const {
  return state_->parser.is_header_done();
}

template <typename Message>
bool Decoder<Message>::done() const {
  return state_->parser.is_done();
}

template <typename Message>
bool Decoder<Message>::keep_alive() const {
  return state_->parser.keep_alive();
}

template <typename Message>
bool Decoder<Message>::expects_continue() const {
  return equal_ignoring_case(state_->parser.get()[wire::field::expect], "100-continue");
}

template <typename Message>
std::size_t Decoder<Message>::body_bytes() const {
  return state_->parser.get().body().size();
}

template <typename Message>
Message Decoder<Message>::without_body() const {
  return message_of(state_->parser.get());
}

template <typename Message>
std::string Decoder<Message>::take_body() {
  return std::move(state_->parser.get().body());
}

template class Decoder<Request>;
template class Decoder<Response>;

std::string encode_header(const Request& request, std::string_view host, std::string_view token) {
  std::string header =
      fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nContent-Length: {}\r\n", request.method,
                  encode_target(request), host, request.body.size());
  if (!token.empty()) header += fmt::format("Authorization: Bearer {}\r\n", token);
  return header + "\r\n";
}

std::string encode_header(const Response& response, bool keep_alive) {
  const std::string_view reason = wire::obsolete_reason(wire::int_to_status(response.status));
  return fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n"
      "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n{}{}\r\n",
      response.status, reason, response.content_type, response.body.size(),
      keep_alive ? "keep-alive" : "close",
      response.content_type.starts_with("text/html") ? kPageFields : "",
      response.status == 401 ? "WWW-Authenticate: Bearer\r\n" : "");
}

std::string format_bytes(std::size_t bytes) {
  if (bytes % (1 << 20) == 0) return fmt::format("{} MiB", bytes >> 20);
  if (bytes % (1 << 10) == 0) return fmt::format("{} KiB", bytes >> 10);
  return fmt::format("{} bytes", bytes);
}

}  // namespace parley::http
