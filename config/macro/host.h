#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace parley::config {

enum class PathKind { absent, file, folder };

// All that the macro language can learn of the computer it is read on.
class Host {
 public:
  virtual ~Host() = default;

  // At most `most` bytes of a file, or nothing if it does not exist. Throws Error if it exists and
  // cannot be read.
  virtual std::optional<std::string> read_file(const std::string& path, std::size_t most) const = 0;
  // The names of a folder's files, in any order. Absence and failure are as for read_file.
  virtual std::optional<std::vector<std::string>> list_folder(const std::string& path) const = 0;
  virtual std::string working_folder() const = 0;

  virtual std::optional<std::string> environment(const std::string& name) const = 0;
  // Predefined macros, such as FULL_HOSTNAME.
  virtual std::map<std::string, std::string> facts() const = 0;

  virtual std::int64_t now() const = 0;
  virtual std::uint64_t random() const = 0;

  // Only submit files ask the rest, so a host for configuration need not answer.

  virtual PathKind kind_of(const std::string& /*path*/) const { return PathKind::absent; }
  // The paths that a shell pattern matches, in any order. A folder's ends in '/'.
  virtual std::vector<std::string> match_paths(const std::string& /*pattern*/) const { return {}; }
  virtual std::map<std::string, std::string> whole_environment() const { return {}; }
};

// This computer. It runs no command and asks no name server.
const Host& system_host();

}  // namespace parley::config
