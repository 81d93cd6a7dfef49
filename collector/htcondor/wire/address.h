#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace parley::wire {

struct Endpoint {
  std::string host;  // a name, or an IP address without brackets
  std::uint16_t port = 0;

  bool operator==(const Endpoint&) const = default;
};

// Where a daemon listens.
struct Address {
  std::vector<Endpoint> endpoints;  // to be tried in order
  std::string shared_port_id;       // which daemon behind the port; empty for its default one
  bool brokered = false;            // From outside its private network, only CCB reaches it.
  std::string private_network;
  std::vector<Endpoint> private_endpoints;

  bool operator==(const Address&) const = default;
};

// Reads "<IP:PORT?addrs=...&sock=...>" as ads give it, or "HOST[:PORT][?sock=...]" as people do.
// The port defaults to 9618. Throws Error.
Address parse_address(std::string_view text);

// "HOST:PORT"
std::string to_string(const Endpoint& endpoint);
// For MyAddress. It tells peers to send nothing by UDP.
std::string to_string(const Address& address);

// The endpoints to try from a host on that private network. Throws Error if only CCB would do.
const std::vector<Endpoint>& reachable_endpoints(const Address& address,
                                                 std::string_view private_network);

}  // namespace parley::wire
