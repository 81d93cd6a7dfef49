#include "collector/htcondor/seat/network.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include <arpa/inet.h>

namespace parley::seat {
namespace {

constexpr int kAllBits = 128;
constexpr int kBitsBeforeIpv4 = 96;

}  // namespace

std::optional<Network::Bytes> Network::bytes_of(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::string spelt(text);
  if (text.find(':') == std::string_view::npos) spelt.insert(0, "::ffff:");
  Bytes bytes{};
  const bool has_dots_or_colons = text.find_first_of(".:") != std::string_view::npos;
  if (!has_dots_or_colons || inet_pton(AF_INET6, spelt.c_str(), bytes.data()) != 1) return {};
  return bytes;
}

std::optional<int> Network::bits_of_mask(std::string_view mask, bool of_ipv6) {
  int bits = 0;
  const auto [end, fault] = std::from_chars(mask.data(), mask.data() + mask.size(), bits);
  if (fault == std::errc() && end == mask.data() + mask.size() && bits >= 0 && bits <= kAllBits) {
    bits += of_ipv6 ? 0 : kBitsBeforeIpv4;
    return bits <= kAllBits ? std::optional(bits) : std::nullopt;
  }
  in_addr dotted{};
  if (of_ipv6 || inet_pton(AF_INET, std::string(mask).c_str(), &dotted) != 1) return {};
  const std::uint32_t ones = ntohl(dotted.s_addr);
  if (std::countl_one(ones) != std::popcount(ones)) return {};
  return kBitsBeforeIpv4 + std::popcount(ones);
}

std::optional<Network> Network::parse(std::string_view text) {
  const bool ipv6 = text.find(':') != std::string_view::npos;
  std::string address(text.substr(0, text.find('/')));
  std::optional<int> bits = kAllBits;
  if (address.size() < text.size()) {
    bits = bits_of_mask(text.substr(address.size() + 1), ipv6);
  } else if (text.ends_with(":*")) {
    bits = 16 * static_cast<int>(std::ranges::count(text, ':'));
    address.back() = ':';
  } else if (text.ends_with(".*")) {
    while (address.ends_with(".*")) address.resize(address.size() - 2);
    const int parts = 1 + static_cast<int>(std::ranges::count(address, '.'));
    bits = kBitsBeforeIpv4 + 8 * parts;
    for (int part = parts; part < 4; ++part) address += ".0";
  }
  const std::optional<Bytes> bytes = bytes_of(address);
  if (!bytes || !bits || *bits > kAllBits) return {};
  return Network(*bytes, *bits);
}

bool Network::contains(std::string_view address) const {
  const std::optional<Bytes> bytes = bytes_of(address);
  if (!bytes) return false;
  for (int bit = 0; bit < bits_; ++bit) {
    if ((((*bytes)[bit / 8] ^ address_[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

}  // namespace parley::seat
