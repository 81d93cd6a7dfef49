#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "collector/htcondor/wire/crypto.h"
#include "collector/htcondor/wire/transport.h"

namespace parley::wire {

inline constexpr std::size_t kLargestPacket = std::size_t{1} << 20;

// A packet is one byte that tells whether it ends its message, four of size, and the content.
// Failures throw Error.
class Packets {
 public:
  static constexpr std::size_t kHeaderBytes = 5;

  // `transport` must outlive the Packets.
  explicit Packets(Transport& transport) : transport_(transport) {}

  void queue(std::string_view content, bool ends_message);
  void flush();
  // Flushes, and appends the next packet's content. Returns whether it ends its message.
  bool read(std::string& content);
  bool has_unread() const { return unread_ != filled_; }

  // From here on, both ways. The first packet each way also vouches for all that went before in
  // the clear, so a handshake that was tampered with fails then.
  void encrypt(const Secret& key, const Random& random);
  bool is_encrypted() const { return cipher_.has_value(); }
  // For what the peer will never see.
  void forget_sent() { sent_ = {}; }

 private:
  struct Direction {
    std::optional<Sha256> clear;  // of the packets before encryption
    std::string digest;
    std::string first_iv;
    std::uint32_t count = 0;  // of encrypted packets

    void note(std::string_view bytes);
    void finish_digest();
    std::string next_iv();
  };

  std::string_view take(std::size_t size);
  void open(const std::string& header, std::string_view sealed, std::string& content);

  Transport& transport_;
  std::string queued_;
  std::string buffer_;
  std::size_t unread_ = 0;
  std::size_t filled_ = 0;
  Direction sent_;
  Direction received_;
  std::optional<Gcm> cipher_;
};

}  // namespace parley::wire
