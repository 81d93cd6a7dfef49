#include "collector/htcondor/wire/address.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "classad/support/error.h"
#include "classad/support/text.h"
#include "classad/support/unicode.h"

namespace parley::wire {
namespace {

constexpr std::uint16_t kUsualPort = 9618;
constexpr std::size_t kLongestAddress = 8192;
constexpr std::string_view kNameCharacters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-";
constexpr std::string_view kIpv6Characters = "ABCDEFabcdef0123456789.:";

bool consists_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == text.npos;
}

template <typename Number>
bool read_whole(std::string_view text, Number& number, int base) {
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return fault == std::errc() && end == text.data() + text.size();
}

std::string without_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (digits.size() < 2 || !read_whole(digits, byte, 16)) throw Error("a % lacks its digits");
      at += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

Endpoint parse_endpoint(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const std::size_t end = std::min(text.find(bracketed ? ']' : ':'), text.size());
  const std::string_view host = bracketed ? text.substr(1, end - 1) : text.substr(0, end);
  if (text.find_first_of(", ") != text.npos) throw Error("give one host, not a list");
  if (!consists_of(host, bracketed ? kIpv6Characters : kNameCharacters) ||
      (bracketed && end == text.size())) {
    throw Error("write HOST:PORT, with an IPv6 address in square brackets");
  }
  Endpoint endpoint{std::string(host), kUsualPort};
  const std::string_view rest = text.substr(bracketed ? end + 1 : end);
  if (!rest.empty() &&
      (rest[0] != ':' || !read_whole(rest.substr(1), endpoint.port, 10) || endpoint.port == 0)) {
    throw Error("write HOST:PORT, with a port from 1 to 65535");
  }
  return endpoint;
}

// In this list, hyphens stand for colons.
void add_alternatives(std::string list, std::vector<Endpoint>& endpoints) {
  std::ranges::replace(list, '-', ':');
  for (const std::string_view text : split_list(list, "+")) {
    Endpoint endpoint = parse_endpoint(text);
    if (std::ranges::find(endpoints, endpoint) == endpoints.end()) {
      endpoints.push_back(std::move(endpoint));
    }
  }
}

Address parse_address_parts(std::string_view text, bool is_inner) {
  if (text.size() > kLongestAddress) throw Error("it is too long");
  if (text.starts_with('<') && text.ends_with('>')) text = text.substr(1, text.size() - 2);
  const std::size_t question = std::min(text.find('?'), text.size());
  Address address{.endpoints = {parse_endpoint(text.substr(0, question))}};
  for (const std::string_view part : split_list(text.substr(question), "?&;")) {
    const std::string_view key = part.substr(0, part.find('='));
    const std::string value = without_escapes(part.substr(std::min(key.size() + 1, part.size())));
    if (key == "addrs") add_alternatives(value, address.endpoints);
    if (key == "CCBID") address.brokered = true;
    if (key == "PrivNet") address.private_network = value;
    if (key == "PrivAddr" && !is_inner) {
      address.private_endpoints = parse_address_parts(value, true).endpoints;
    }
    if (key == "sock") {
      if (!consists_of(value, kNameCharacters)) throw Error("what follows sock= is not a name");
      address.shared_port_id = value;
    }
  }
  return address;
}

}  // namespace

Address parse_address(std::string_view text) try {
  return parse_address_parts(trim(text), false);
} catch (const Error& error) {
  // What follows a # may be the secret of a claim id.
  throw Error(fmt::format("\"{}\" is not a daemon's address: {}",
                          shortened(printable(text.substr(0, text.find('#'))), 100), error.what()));
}

std::string to_string(const Endpoint& endpoint) {
  const bool is_ipv6 = endpoint.host.find(':') != std::string::npos;
  return (is_ipv6 ? "[" + endpoint.host + "]" : endpoint.host) + ":" +
         std::to_string(endpoint.port);
}

std::string to_string(const Address& address) {
  std::string text = "<" + to_string(address.endpoints.at(0)) + "?";
  if (address.endpoints.size() > 1) {
    std::string list;
    for (const Endpoint& endpoint : address.endpoints) list += "+" + to_string(endpoint);
    std::ranges::replace(list, ':', '-');
    text += "addrs=" + list.substr(1) + "&";
  }
  text += "noUDP";
  if (!address.shared_port_id.empty()) text += "&sock=" + address.shared_port_id;
  return text + ">";
}

const std::vector<Endpoint>& reachable_endpoints(const Address& address,
                                                 std::string_view private_network) {
  const bool is_neighbour = !private_network.empty() && private_network == address.private_network;
  if (is_neighbour && !address.private_endpoints.empty()) return address.private_endpoints;
  if (address.brokered && !is_neighbour) {
    throw Error(
        "only CCB reaches it, which Parley lacks; give it an address that Parley can reach, "
        "or give both the same PRIVATE_NETWORK_NAME");
  }
  return address.endpoints;
}

}  // namespace parley::wire
