#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "collector/htcondor/wire/packets.h"

namespace parley::wire {

// Limits on one message that arrives, in bytes.
inline constexpr std::uint64_t kLargestHandshake = std::uint64_t{64} << 10;
inline constexpr std::uint64_t kLargestRequest = std::uint64_t{256} << 10;
inline constexpr std::uint64_t kLargestReply = std::uint64_t{4} << 30;
inline constexpr std::size_t kLongestString = std::size_t{16} << 20;

// Integers, strings and bytes in messages, which are read a packet at a time and never held whole.
// A view lasts until the next read. Failures throw an Error that calls the peer "it".
class Channel {
 public:
  Channel(std::unique_ptr<Transport> transport, std::string peer_name);

  const std::string& peer_name() const { return peer_name_; }
  Transport& transport() { return *transport_; }
  Packets& packets() { return packets_; }
  void limit_messages(std::uint64_t bytes) { message_limit_ = bytes; }
  // On all that arrives from now on, together.
  void limit_total(std::uint64_t bytes);
  std::uint64_t total() const { return total_bytes_; }

  Channel& put_integer(std::int64_t number);
  Channel& put_text(std::string_view text);
  Channel& put_bytes(std::string_view bytes);
  // Appends what put_text would send.
  void encode_text(std::string_view text, std::string& out) const;
  void end_message();

  std::int64_t read_integer();
  // With the NUL that ends it.
  std::string_view read_terminated();
  std::string read_text() { return read_terminated().data(); }
  std::string_view read_bytes(std::size_t size);
  void read_end();

 private:
  std::size_t unread() const { return incoming_.size() - consumed_; }
  void read_packet();
  std::size_t plain_text_size();
  void send_full_packets();

  std::unique_ptr<Transport> transport_;
  std::string peer_name_;
  Packets packets_;
  std::string outgoing_;
  std::string incoming_;
  std::size_t consumed_ = 0;
  std::uint64_t message_limit_ = kLargestHandshake;
  std::uint64_t message_bytes_ = 0;  // so far; 0 between messages
  std::uint64_t total_limit_ = UINT64_MAX;
  std::uint64_t total_bytes_ = 0;
  bool message_is_whole_ = false;
};

}  // namespace parley::wire
