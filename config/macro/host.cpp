#include "config/macro/host.h"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <system_error>

#include <glob.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "classad/support/error.h"

namespace parley::config {
namespace {

namespace fs = std::filesystem;

bool means_absent(std::error_code code) {
  return code == std::errc::no_such_file_or_directory || code == std::errc::not_a_directory;
}

Error unreadable(const std::string& path, std::error_code code) {
  return {{path}, "cannot be read: " + code.message() + "; check the name and its permissions"};
}

// As HTCondor spells it.
std::string architecture() {
  utsname system{};
  uname(&system);
  const std::string machine = system.machine;
  return machine == "x86_64" ? "X86_64" : machine;
}

class SystemHost final : public Host {
 public:
  std::optional<std::string> read_file(const std::string& path, std::size_t most) const override {
    std::ifstream file(path, std::ios::binary);
    std::string text;
    std::array<char, 65536> block{};
    while (file && text.size() < most) {
      file.read(block.data(), static_cast<std::streamsize>(block.size()));
      text.append(block.data(), std::min<std::size_t>(file.gcount(), most - text.size()));
    }
    if (file.is_open() && !file.bad()) return text;
    const std::error_code code(errno, std::generic_category());
    if (means_absent(code)) return std::nullopt;
    throw unreadable(path, code);
  }

  std::optional<std::vector<std::string>> list_folder(const std::string& path) const override {
    std::vector<std::string> names;
    try {
      for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
        if (entry.is_regular_file()) names.push_back(entry.path().filename());
      }
    } catch (const fs::filesystem_error& error) {
      if (means_absent(error.code())) return std::nullopt;
      throw unreadable(path, error.code());
    }
    return names;
  }

  std::string working_folder() const override {
    std::error_code code;
    const fs::path folder = fs::current_path(code);
    if (code) throw unreadable(".", code);
    return folder;
  }

  std::optional<std::string> environment(const std::string& name) const override {
    const char* value = std::getenv(name.c_str());
    return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
  }

  std::map<std::string, std::string> facts() const override {
    std::array<char, 256> buffer{};
    gethostname(buffer.data(), buffer.size() - 1);
    const std::string name = buffer.data();
    const std::string cpus = std::to_string(sysconf(_SC_NPROCESSORS_ONLN));
    const long megabytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20;
    const passwd* user = getpwuid(geteuid());
    return {{"ARCH", architecture()},
            {"OPSYS", "LINUX"},
            {"FULL_HOSTNAME", name},
            {"HOSTNAME", name.substr(0, name.find('.'))},
            {"USERNAME", user != nullptr ? user->pw_name : ""},
            {"DETECTED_CORES", cpus},
            {"DETECTED_CPUS", cpus},
            {"DETECTED_MEMORY", std::to_string(megabytes)}};
  }

  std::int64_t now() const override { return std::time(nullptr); }

  std::uint64_t random() const override {
    thread_local std::mt19937_64 generator(std::random_device{}());
    return generator();
  }

  PathKind kind_of(const std::string& path) const override {
    std::error_code code;
    const fs::file_status status = fs::status(path, code);
    if (!fs::exists(status)) return PathKind::absent;
    return fs::is_directory(status) ? PathKind::folder : PathKind::file;
  }

  std::vector<std::string> match_paths(const std::string& pattern) const override {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&found, globfree);
    if (glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT, nullptr, &found) == GLOB_NOSPACE) {
      throw unreadable(pattern, std::make_error_code(std::errc::not_enough_memory));
    }
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
  }

  std::map<std::string, std::string> whole_environment() const override {
    std::map<std::string, std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      const std::size_t equals = text.find('=');
      if (equals == 0 || equals == std::string_view::npos) continue;
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return variables;
  }
};

}  // namespace

const Host& system_host() {
  static const SystemHost host;
  return host;
}

}  // namespace parley::config
