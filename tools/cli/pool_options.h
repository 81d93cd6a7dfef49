#pragma once

#include <filesystem>
#include <string>

#include "collector/http/client.h"
#include "tools/cli/command.h"

namespace parley::cli {

// How a command finds its pool.
struct PoolOptions {
  std::string dir;
  std::string server;
  std::string token_file;
  std::string ca_file;

  // --dir, --server, --token-file and --ca-file.
  void add_to(Command& command);

  // --dir or --server, else PARLEY_DIR or PARLEY_SERVER, else the user's own pool if it runs, else
  // the system's. The token is that of --token-file, PARLEY_TOKEN_FILE or PARLEY_TOKEN.
  http::Endpoint endpoint() const;
};

// $XDG_STATE_HOME/parley, or ~/.local/state/parley; empty for a user without a home.
std::filesystem::path own_pool_folder();
inline constexpr std::string_view kSystemPoolFolder = "/var/lib/parley";

// Whether a server answers on the socket in this folder.
bool is_running(const std::filesystem::path& folder);

}  // namespace parley::cli
