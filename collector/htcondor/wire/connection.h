#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "classad/ad.h"
#include "collector/htcondor/wire/ads.h"
#include "collector/htcondor/wire/secret.h"
#include "collector/htcondor/wire/unreachable.h"

namespace parley::wire {

class Channel;
class Vocabulary;

using Deadline = std::chrono::steady_clock::time_point;

// The version whose protocol Parley speaks, for CondorVersion in its own ads.
inline constexpr std::string_view kCondorVersion =
    "$CondorVersion: 25.7.2 2026-03-16 BuildID: Parley $";

// Most ads end in two empty strings, where their types once stood. The replies to GET_PRIORITY and
// GET_RESLIST do not.
enum class AdEnding { types, none };

// The messages of one command, after the handshake. A message is a row of values with nothing to
// tell their kinds, so both ends must know what comes next.
//
// Calls block. They throw Unreachable or a plain Error, which names the peer; the connection is
// then of no more use. One connection serves one thread at a time.
class Connection {
 public:
  // For Client and Server. Ads that arrive are held to `vocabulary`, if there is one.
  Connection(std::unique_ptr<Channel> channel,
             std::shared_ptr<classad::io::ExpressionCache> expressions,
             Vocabulary* vocabulary = nullptr);
  ~Connection();  // Drops what has not been flushed.
  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;

  template <std::integral Integer>
  Connection& put(Integer number) {
    return put_integer(static_cast<std::int64_t>(number));
  }
  Connection& put(double number);  // Nine digits survive.
  Connection& put(std::string_view text);
  Connection& put(const Secret& secret);  // Throws unless the connection is encrypted.
  Connection& put(const classad::Ad& ad, AdEnding ending = AdEnding::types);
  // Messages leave at flush(), at the next read, or when many have gathered.
  void end_message();
  void flush();

  // A whole message, to leave with the next ones.
  template <typename... Values>
  void queue(const Values&... values) {
    (put(values), ...);
    end_message();
  }
  // A whole message, now.
  template <typename... Values>
  void send(const Values&... values) {
    queue(values...);
    flush();
  }

  std::int64_t read_integer();
  double read_real();
  std::string read_text();
  Secret read_secret();
  // An attribute that does not parse is `error`. A batch is faster, and warns of those.
  ReceivedAd read_ad(AdEnding ending = AdEnding::types);
  void read_ad(AdBatch& batch, AdEnding ending = AdEnding::types);
  // Call it after a message's last value; it throws if more follow. Between messages it does
  // nothing, as for a command that has no values.
  void read_end();

  // For all that follows, beside the patience with each single wait.
  void set_deadline(Deadline deadline);
  // Bounds all that arrives from now on, however many messages it is, and counts it anew.
  void limit_answer(std::uint64_t bytes);
  std::uint64_t answer_size() const;
  // Without waiting: whether a connection that was kept can still take a command.
  bool is_open();

 private:
  Connection& put_integer(std::int64_t number);

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace parley::wire
