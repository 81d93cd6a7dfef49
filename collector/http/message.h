#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

// What travels between a server and its clients.
namespace parley::http {

using Query = std::map<std::string, std::string, std::less<>>;

struct Request {
  std::string method = "GET";
  std::string path;  // Both are plain text here, and percent-encoded only on the wire.
  Query query;
  std::string body;

  // The server fills these in.
  std::string token;                      // from "Authorization: Bearer"
  std::optional<std::uint32_t> peer_uid;  // vouched for by the kernel; only on the Unix socket
  std::string peer;                       // "uid 1000" or an IP address
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
};

// {"error": message}, which says what is wrong and what to do.
Response refusal(int status, std::string_view message);
// The message of a refusal; of any other body, a line naming the status.
std::string refusal_message(const Response& response);

// "/path?name=value".
std::string encode_target(const Request& request);
// Sets the path and query. Throws Error for a bad escape or a repeated parameter.
void decode_target(std::string_view target, Request& request);

// A host and port, from "host:port", "[::1]:port" or "https://host:port".
struct HostPort {
  static constexpr std::uint16_t kDefaultPort = 9680;

  std::string host;
  std::uint16_t port = kDefaultPort;

  bool operator==(const HostPort&) const = default;
};

// Throws Error, also for any scheme but https.
HostPort parse_host_port(std::string_view text);
// "https://host:port".
std::string to_url(const HostPort& address);

// The name of the socket in a pool's folder.
inline constexpr std::string_view kSocketName = "parley.sock";

}  // namespace parley::http
