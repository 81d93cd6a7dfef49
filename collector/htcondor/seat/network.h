#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace parley::seat {

// A range of IP addresses, as a configuration writes one.
class Network {
 public:
  // "10.1.2.3", "10.1.*", "10.1.0.0/16", "10.1.0.0/255.255.0.0", "[2001:db8::1]", "2001:db8:*" or
  // "2001:db8::/32". Nothing for any other text.
  static std::optional<Network> parse(std::string_view text);

  bool contains(std::string_view address) const;

 private:
  using Bytes = std::array<std::uint8_t, 16>;  // IPv4 is mapped into IPv6.

  Network(const Bytes& address, int bits) : address_(address), bits_(bits) {}
  static std::optional<Bytes> bytes_of(std::string_view text);
  static std::optional<int> bits_of_mask(std::string_view mask, bool of_ipv6);

  Bytes address_;
  int bits_;
};

}  // namespace parley::seat
