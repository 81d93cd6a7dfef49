#include "collector/http/message.h"

#include <charconv>
#include <utility>

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "classad/support/error.h"
#include "classad/support/json.h"
#include "classad/support/text.h"

namespace parley::http {
namespace {

bool is_unreserved(char c) {
  const char lower = to_lower(c);
  return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') ||
         std::string_view("-._~").find(c) != std::string_view::npos;
}

void append_escaped(std::string& target, std::string_view text) {
  for (const char c : text) {
    if (is_unreserved(c) || c == '/') {
      target += c;
    } else {
      target += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
}

template <typename Number>
bool read_whole(std::string_view text, Number& number, int base) {
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return fault == std::errc{} && end == text.data() + text.size();
}

std::string unescaped(std::string_view text, char plus) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      plain += text[i] == '+' ? plus : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    if (digits.size() != 2 || !read_whole(digits, byte, 16)) {
      throw Error(
          fmt::format("'%{}' in the URL is no escape; write a percent sign as %25", digits));
    }
    plain += static_cast<char>(byte);
    i += 2;
  }
  return plain;
}

// What comes before the first separator, and what after.
std::pair<std::string_view, std::string_view> cut_at(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

}  // namespace

Response refusal(int status, std::string_view message) {
  Json json;
  json.begin_object().field("error", message).end_object();
  return {.status = status, .body = json.text() + "\n"};
}

std::string refusal_message(const Response& response) {
  boost::system::error_code fault;
  const boost::json::value body = boost::json::parse(response.body, fault);
  const boost::json::value* message = body.find_pointer("/error", fault);
  if (message != nullptr && message->is_string()) return std::string(message->get_string());
  return fmt::format("the server answered with HTTP status {}; check that it is a Parley server",
                     response.status);
}

std::string encode_target(const Request& request) {
  std::string target;
  append_escaped(target, request.path);
  char separator = '?';
  for (const auto& [name, value] : request.query) {
    append_escaped(target += std::exchange(separator, '&'), name);
    append_escaped(target += '=', value);
  }
  return target;
}

void decode_target(std::string_view target, Request& request) {
  const auto [path, query] = cut_at(target, '?');
  if (path.empty()) throw Error("the request has no path; give one such as /v1/whoami");
  request.path = unescaped(path, '+');
  for (const std::string_view parameter : split_list(query, "&")) {
    const auto [name, value] = cut_at(parameter, '=');
    if (!request.query.emplace(unescaped(name, ' '), unescaped(value, ' ')).second) {
      throw Error(fmt::format("the parameter '{}' is given twice; give it once", name));
    }
  }
}

HostPort parse_host_port(std::string_view text) {
  constexpr std::string_view kScheme = "https://";
  std::string_view rest = trim(text);
  if (starts_with_ignoring_case(rest, kScheme)) rest.remove_prefix(kScheme.size());
  if (rest.find("://") != std::string_view::npos) {
    throw Error(fmt::format("'{}' is not an https:// URL; over TCP Parley speaks only TLS", text));
  }
  if (rest.ends_with('/')) rest.remove_suffix(1);

  HostPort address;
  bool valid = true;
  if (const std::size_t colon = rest.rfind(':');
      colon != std::string_view::npos && !rest.ends_with(']')) {
    valid = read_whole(rest.substr(colon + 1), address.port, 10);
    rest = rest.substr(0, colon);
  }
  const bool bracketed = rest.starts_with('[') && rest.ends_with(']');
  address.host = bracketed ? rest.substr(1, rest.size() - 2) : rest;
  for (const char c : address.host) valid = valid && (is_unreserved(c) || (bracketed && c == ':'));
  if (!valid || address.host.empty()) {
    throw Error(fmt::format("'{}' is not an address; write HOST, HOST:PORT or [IPV6]:PORT", text));
  }
  return address;
}

std::string to_url(const HostPort& address) {
  if (address.host.find(':') != std::string::npos) {
    return fmt::format("https://[{}]:{}", address.host, address.port);
  }
  return fmt::format("https://{}:{}", address.host, address.port);
}

}  // namespace parley::http
