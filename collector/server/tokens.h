#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/live/caller.h"
#include "collector/live/store.h"

namespace parley::server {

struct Token {
  std::int64_t id = 0;
  live::Caller caller;
  std::int64_t created = 0;
  std::optional<std::int64_t> revoked;
};

// A pool's tokens. Only their hashes are kept, in memory as on disk.
class Tokens {
 public:
  explicit Tokens(live::Store& store);

  // Returns the secret too, for the only time.
  std::pair<Token, std::string> create(const live::Caller& caller, std::int64_t now);
  Token revoke(std::int64_t id, std::int64_t now);

  const Token* find(std::string_view secret) const;
  std::vector<Token> all() const;

 private:
  live::Store* store_;
  std::map<std::string, Token> by_hash_;
};

std::vector<std::string> role_names(const live::Roles& roles);
// Throws Error for an unknown name.
live::Roles roles_named(const std::vector<std::string>& names);

// 256 random bits, as a token spells them.
std::string new_secret();
// In hexadecimal.
std::string sha256(std::string_view bytes);

}  // namespace parley::server
