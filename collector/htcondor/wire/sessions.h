#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "collector/htcondor/wire/secret.h"
#include "collector/htcondor/wire/server.h"
#include "collector/htcondor/wire/terms.h"

namespace parley::wire {

// A key that a handshake agreed on. With it, later connections need no proof. Times are in seconds.
struct Session {
  std::string id;
  Secret key;
  std::vector<std::int64_t> commands;  // that it is good for
  std::int64_t expires = std::numeric_limits<std::int64_t>::max();
  std::int64_t lease = 0;  // how long it may lie unused; 0 for ever

  // What a server learnt of the client.
  Peer peer;
  std::string scope;
};

// The key that both sides of a handshake come to.
Secret agree_on_key(const KeyExchange& ours, const Terms& theirs);
// Makes a resumed connection unlike all before it, so that none can be played again.
std::string fresh_nonce(const Random& random);
std::vector<std::int64_t> valid_commands(const Terms& terms);

// The session within "ID#[TERMS]KEY", as claim ids and capabilities are, if it serves this command
// with AES.
std::optional<Session> session_within(const Secret& capability, int command);

// A client files its sessions under the daemon's address, and a server under their ids. When they
// are too many, the one that has lain longest goes. Thread-safe.
class Sessions {
 public:
  explicit Sessions(std::size_t most = 4096) : most_(most) {}

  void keep(const std::string& place, Session session, std::int64_t now);
  // Renews its lease.
  std::optional<Session> use(const std::string& place, std::int64_t command, std::int64_t now);
  void forget(const std::string& place);

 private:
  struct Kept {
    Session session;
    std::int64_t used;

    bool has_lapsed(std::int64_t now) const {
      return now >= session.expires || (session.lease > 0 && now - used >= session.lease);
    }
  };

  std::size_t most_;
  std::mutex mutex_;
  std::multimap<std::string, Kept> kept_;
};

}  // namespace parley::wire
