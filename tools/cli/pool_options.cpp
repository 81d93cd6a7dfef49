#include "tools/cli/pool_options.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <fmt/format.h>

#include "classad/support/text.h"

namespace parley::cli {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string given_or(const std::string& given, const char* name) {
  return given.empty() ? variable(name) : given;
}

std::string read_token(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"),
                                                             std::fclose);
  std::array<char, 4096> block{};
  const std::size_t size = file ? std::fread(block.data(), 1, block.size(), file.get()) : 0;
  if (!file || std::ferror(file.get()) != 0) {
    throw Error({path}, fmt::format("cannot read the token: {}", std::strerror(errno)));
  }
  std::string_view text(block.data(), size);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (size == block.size() || split_list(text).size() != 1) {
    throw Error({path}, "a token file holds one word: what 'parley token create' printed");
  }
  return std::string(trim(text));
}

bool is_there(const std::filesystem::path& path) {
  std::error_code unknown;
  return std::filesystem::exists(path, unknown);
}

// When neither runs, the one that has been used, so that messages and reports are about it.
std::filesystem::path default_folder() {
  std::filesystem::path own = own_pool_folder();
  std::filesystem::path system = kSystemPoolFolder;
  if (own.empty()) return system;
  if (!is_there(system) || is_running(own)) return own;
  return is_there(own) && !is_running(system) ? own : system;
}

}  // namespace

void PoolOptions::add_to(Command& command) {
  command.text("--dir", dir, "FOLDER", "A pool on this host; or set PARLEY_DIR");
  command.text("--server", server, "URL", "A pool elsewhere; or set PARLEY_SERVER");
  command.text("--token-file", token_file, "FILE", "Your token; or set PARLEY_TOKEN_FILE");
  command.text("--ca-file", ca_file, "FILE", "Who vouches for the server; or set PARLEY_CA_FILE");
}

http::Endpoint PoolOptions::endpoint() const {
  if (!dir.empty() && !server.empty()) wrong_usage("give --dir or --server, not both");
  const bool given = !dir.empty() || !server.empty();
  const std::string url = given ? server : variable("PARLEY_SERVER");
  const std::filesystem::path folder = given ? dir : variable("PARLEY_DIR");
  if (!url.empty() && !folder.empty()) {
    throw Error("both PARLEY_DIR and PARLEY_SERVER are set; unset one, or give --dir or --server");
  }

  http::Endpoint endpoint{.ca_file = given_or(ca_file, "PARLEY_CA_FILE")};
  if (url.empty()) {
    endpoint.socket = (folder.empty() ? default_folder() : folder) / http::kSocketName;
  } else {
    endpoint.remote = http::parse_host_port(url);
  }
  const std::string file = given_or(token_file, "PARLEY_TOKEN_FILE");
  endpoint.token = file.empty() ? std::string(trim(variable("PARLEY_TOKEN"))) : read_token(file);
  return endpoint;
}

std::filesystem::path own_pool_folder() {
  // The XDG specification has a relative path ignored.
  const std::filesystem::path state = variable("XDG_STATE_HOME");
  if (state.is_absolute()) return state / "parley";
  const std::filesystem::path home = variable("HOME");
  return home.empty() ? home : home / ".local/state/parley";
}

bool is_running(const std::filesystem::path& folder) {
  try {
    http::Client({.socket = folder / http::kSocketName}).send({.path = "/v1/whoami"});
    return true;
  } catch (const http::Unreachable& error) {
    return error.connected();
  }
}

}  // namespace parley::cli
