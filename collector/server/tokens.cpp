#include "collector/server/tokens.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "classad/support/text.h"

namespace parley::server {
namespace {

using accountant::sql::Statement;
using Transaction = accountant::Ledger::Transaction;

}  // namespace

std::string new_secret() {
  std::array<unsigned char, 32> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw Error("the system gives no random bytes");
  return fmt::format("parley_{:02x}", fmt::join(bytes, ""));
}

Tokens::Tokens(live::Store& store) : store_(&store) {
  store.transact([this](Transaction& transaction) {
    Statement rows(transaction.connection(),
                   "SELECT hash, roles, id, user, created, revoked FROM tokens");
    while (rows.step()) {
      Token& token = by_hash_[std::string(rows.text(0))];
      const std::vector<std::string_view> roles = split_list(rows.text(1));
      token.caller.roles = roles_named({roles.begin(), roles.end()});
      rows.read(2, token.id, token.caller.user, token.created, token.revoked);
    }
  });
}

std::pair<Token, std::string> Tokens::create(const live::Caller& caller, std::int64_t now) {
  const std::string secret = new_secret();
  const std::string hash = sha256(secret);
  Token token{0, caller, now};
  store_->transact([&](Transaction& transaction) {
    Statement(transaction.connection(),
              "INSERT INTO tokens (hash, user, roles, created) VALUES (?, ?, ?, ?)")
        .run(hash, caller.user, fmt::format("{}", fmt::join(role_names(caller.roles), ",")), now);
    token.id = transaction.connection().integer("SELECT last_insert_rowid()");
  });
  return {by_hash_[hash] = token, secret};
}

Token Tokens::revoke(std::int64_t id, std::int64_t now) {
  for (auto& [hash, token] : by_hash_) {
    if (token.id != id) continue;
    if (token.revoked) return token;
    store_->transact([&](Transaction& transaction) {
      Statement(transaction.connection(), "UPDATE tokens SET revoked = ? WHERE id = ?")
          .run(now, id);
    });
    token.revoked = now;
    return token;
  }
  throw live::Refusal(live::Ground::not_found,
                      fmt::format("there is no token {}; 'parley token list' shows them", id));
}

const Token* Tokens::find(std::string_view secret) const {
  const auto found = by_hash_.find(sha256(secret));
  return found == by_hash_.end() ? nullptr : &found->second;
}

std::vector<Token> Tokens::all() const {
  std::vector<Token> tokens;
  tokens.reserve(by_hash_.size());
  for (const auto& [hash, token] : by_hash_) tokens.push_back(token);
  std::sort(tokens.begin(), tokens.end(), [](auto& a, auto& b) { return a.id < b.id; });
  return tokens;
}

std::vector<std::string> role_names(const live::Roles& roles) {
  std::vector<std::string> names;
  if (roles.user) names.emplace_back("user");
  if (roles.worker) names.emplace_back("worker");
  if (roles.admin) names.emplace_back("admin");
  return names;
}

live::Roles roles_named(const std::vector<std::string>& names) {
  live::Roles roles;
  for (const std::string& name : names) {
    if (name != "user" && name != "worker" && name != "admin") {
      throw Error(fmt::format("there is no role \"{}\"; choose user, worker or admin", name));
    }
    roles.user = roles.user || name != "worker";
    roles.worker = roles.worker || name != "user";
    roles.admin = roles.admin || name == "admin";
  }
  return roles;
}

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace parley::server
