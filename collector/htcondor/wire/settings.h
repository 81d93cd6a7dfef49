#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classad/expr.h"
#include "classad/support/error.h"

namespace parley::config {
class Configuration;
}

namespace parley::wire {

// The levels of access that a negotiator's commands have.
enum class Level { read, write, administrator, daemon, negotiator, advertise_schedd };
inline constexpr std::array kLevels = {Level::read,   Level::write,      Level::administrator,
                                       Level::daemon, Level::negotiator, Level::advertise_schedd};

// As in the knobs: "READ", "ADVERTISE_SCHEDD".
std::string_view to_string(Level level);
// Whether whoever has `held` has `wanted` too, as an administrator may write and read.
bool implies(Level held, Level wanted);

enum class Need { never, optional, preferred, required };

std::string_view to_string(Need need);
// As in HTCondor, only the first letter counts.
std::optional<Need> parse_need(std::string_view text);

// One level's SEC_* knobs.
struct Policy {
  Need negotiation = Need::preferred;
  Need authentication = Need::optional;
  Need encryption = Need::optional;
  Need integrity = Need::optional;
  // In capitals, with TOKEN for all spellings of IDTOKENS. They may name what Parley lacks.
  std::vector<std::string> methods = {"FS", "TOKEN"};
  std::vector<std::string> ciphers = {"AES"};
  std::chrono::seconds session_duration = std::chrono::hours(24);
  std::chrono::seconds session_lease = std::chrono::hours(1);  // while unused; 0 for no limit
};

// What the configuration says of talking to daemons and tools. The defaults are HTCondor's.
struct Settings {
  Policy client;
  std::array<Policy, kLevels.size()> server;
  std::string private_network;
  bool use_capabilities = true;

  // The rest serves to check those who call Parley.
  std::string trust_domain;
  std::string uid_domain;
  std::string pool_key_file;
  bool pool_key_is_password = false;  // It then ends at its first NUL.
  std::string key_folder;
  std::optional<std::chrono::seconds> token_max_age;
  std::optional<classad::Expr> token_revocation;
  std::string fs_folder = "/tmp";

  const Policy& policy(Level level) const { return server.at(static_cast<std::size_t>(level)); }
};

// Throws Error for a bad value, and when calling daemons would take a method or cipher that Parley
// lacks. Warns of a level at which nobody could call Parley for that reason.
Settings read_settings(const config::Configuration& configuration, Warnings& warnings);

}  // namespace parley::wire
