#include "collector/htcondor/wire/signing_keys.h"

#include <algorithm>

#include <fmt/format.h>

#include "classad/evaluate.h"
#include "classad/support/text.h"
#include "collector/htcondor/wire/crypto.h"
#include "collector/htcondor/wire/terms.h"

namespace parley::wire {
namespace {

constexpr std::size_t kLargestKeyFile = std::size_t{64} << 10;
constexpr std::string_view kPoolKey = "POOL";

// Key files are lightly masked, and the pool's own key counts twice over.
Secret key_from_file(std::string bytes, bool is_pool_key, const Settings& settings) {
  constexpr std::string_view kMask = "\xde\xad\xbe\xef";
  const auto cut_at_nul = [&] {
    if (is_pool_key && settings.pool_key_is_password) bytes = bytes.substr(0, bytes.find('\0'));
  };
  cut_at_nul();
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] ^= kMask[at % kMask.size()];
  cut_at_nul();
  return Secret(is_pool_key ? bytes + bytes : bytes);
}

bool is_revoked(const Claims& claims, const classad::Expr& revocation, std::int64_t now) {
  classad::Ad ad;
  for (const auto& [spelling, value] : claims.all) {
    // A stranger must not fill the table of names, and the expression's own are there.
    if (const auto name = classad::Name::find(spelling)) ad.set(*name, classad::Expr(value));
  }
  const classad::Value verdict = classad::Evaluator(now).evaluate(revocation, ad);
  return !verdict.number() || verdict.is_true();
}

}  // namespace

SigningKeys read_signing_keys(const Settings& settings, const config::Host& host,
                              Warnings& warnings) {
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      warnings.push_back(error.diagnostic());
    }
  };
  std::map<std::string, std::string> paths = {{std::string(kPoolKey), settings.pool_key_file}};
  attempt([&] {
    if (settings.key_folder.empty()) return;
    for (const std::string& name :
         host.list_folder(settings.key_folder).value_or(std::vector<std::string>())) {
      // Editors' and package managers' leftovers are no keys.
      const bool is_leftover = name.starts_with('.') || name.starts_with('#') ||
                               name.ends_with('~') || name.find(".rpm") != name.npos ||
                               name.find(".dpkg-") != name.npos;
      if (!is_leftover) paths.emplace(name, settings.key_folder + "/" + name);
    }
  });
  SigningKeys keys;
  for (const auto& path : paths) {
    attempt([&] {
      if (path.second.empty()) return;
      Secret key = key_from_file(host.read_file(path.second, kLargestKeyFile).value_or(""),
                                 path.first == kPoolKey, settings);
      if (!key.empty()) keys.emplace(path.first, std::move(key));
    });
  }
  return keys;
}

Secret sign(const Claims& claims, const SigningKeys& keys) {
  const std::map<std::string, Hash> hashes = {
      {"HS256", Hash::sha256}, {"HS384", Hash::sha384}, {"HS512", Hash::sha512}};
  const auto hash = hashes.find(claims.algorithm);
  if (hash == hashes.end()) {
    throw Error(
        fmt::format("its token is signed by {}, which Parley lacks", shown(claims.algorithm)));
  }
  const auto key = keys.find(claims.key_name);
  if (key == keys.end()) {
    throw Error(fmt::format("its token needs the signing key {}, which Parley cannot read",
                            shown(claims.key_name)));
  }
  return hmac(hash->second, derive_key(key->second, "htcondor", "master jwt"), claims.text);
}

void check_validity(const Claims& claims, const Settings& settings, std::int64_t now) {
  if (claims.is_capability || claims.subject.empty()) {
    throw Error("its token needs the database of tokens, which Parley lacks");
  }
  if (claims.expires && *claims.expires < now) throw Error("its token has expired");
  if (claims.issued && settings.token_max_age &&
      *claims.issued < now - settings.token_max_age->count()) {
    throw Error("its token is older than SEC_TOKEN_MAX_AGE");
  }
  if (settings.token_revocation && is_revoked(claims, *settings.token_revocation, now)) {
    throw Error("its token is revoked by SEC_TOKEN_REVOCATION_EXPR");
  }
}

bool scope_allows(std::string_view scope, Level level) {
  constexpr std::string_view kPrefix = "condor:/";
  bool is_limited = false;
  for (const std::string_view part : split_list(scope)) {
    if (!part.starts_with(kPrefix)) continue;
    is_limited = true;
    const std::string_view name = part.substr(kPrefix.size());
    const auto gives = [&](Level held) {
      return equal_ignoring_case(name, to_string(held)) && implies(held, level);
    };
    if (std::ranges::any_of(kLevels, gives)) return true;
    if (level == Level::read && name.starts_with("ADVERTISE_")) return true;
  }
  return !is_limited;
}

}  // namespace parley::wire
