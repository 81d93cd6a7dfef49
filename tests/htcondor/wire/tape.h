#pragma once

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "classad/io/expression_cache.h"
#include "collector/htcondor/wire/channel.h"
#include "collector/htcondor/wire/connection.h"

namespace parley::wire {

struct Tape {
  std::string heard;
  std::string said;
};

// Gives what a tape has heard, `piece` bytes at a time, and notes there what is said.
class Player : public Transport {
 public:
  explicit Player(Tape& tape, std::size_t piece = 4096) : tape_(tape), piece_(piece) {}

  std::size_t read_some(std::span<char> buffer) override {
    if (played_ == tape_.heard.size()) throw Unreachable("it hung up");
    const std::size_t size =
        tape_.heard.copy(buffer.data(), std::min(buffer.size(), piece_), played_);
    played_ += size;
    return size;
  }
  void write(std::string_view bytes) override { tape_.said += bytes; }
  void set_deadline(Deadline) override {}
  bool is_quiet() override { return true; }
  std::string peer_ip() const override { return "127.0.0.1"; }
  // So that no tape can have a folder made.
  bool peer_is_local() const override { return false; }

 private:
  Tape& tape_;
  std::size_t piece_;
  std::size_t played_ = 0;
};

inline Random seeded(unsigned seed) {
  return [engine = std::make_shared<std::mt19937>(seed)](std::size_t count) {
    std::string bytes(count, '\0');
    for (char& byte : bytes) byte = static_cast<char>((*engine)());
    return bytes;
  };
}

// As if a handshake were over.
inline std::unique_ptr<Channel> channel_on(Tape& tape, bool encrypted, std::size_t piece = 4096) {
  auto channel = std::make_unique<Channel>(std::make_unique<Player>(tape, piece), "peer");
  channel->limit_messages(kLargestReply);
  if (encrypted) channel->packets().encrypt(Secret(std::string(32, 'k')), seeded(1));
  return channel;
}

inline Connection connection_on(std::unique_ptr<Channel> channel) {
  return {std::move(channel), std::make_shared<classad::io::ExpressionCache>()};
}

// The rest of a collector's reply.
inline std::vector<ReceivedAd> read_reply(Connection& connection, Warnings& warnings) {
  AdBatch batch;
  while (connection.read_integer() != 0) connection.read_ad(batch);
  connection.read_end();
  return batch.take(warnings);
}

}  // namespace parley::wire
