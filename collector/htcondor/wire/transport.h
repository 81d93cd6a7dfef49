#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace parley::wire {

// A stream of bytes to and from a peer. Calls block, and throw Unreachable.
class Transport {
 public:
  virtual ~Transport() = default;

  // At least one byte.
  virtual std::size_t read_some(std::span<char> buffer) = 0;
  virtual void write(std::string_view bytes) = 0;

  virtual void set_deadline(std::chrono::steady_clock::time_point deadline) = 0;
  // Whether the peer has neither hung up nor sent what is still unread.
  virtual bool is_quiet() = 0;

  virtual std::string peer_ip() const = 0;
  virtual bool peer_is_local() const = 0;
};

}  // namespace parley::wire
