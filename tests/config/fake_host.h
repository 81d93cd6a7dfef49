#pragma once

#include <filesystem>
#include <map>
#include <random>
#include <string>

#include "config/macro/host.h"

namespace parley::testing {

// A computer whose files are a map.
class FakeHost : public config::Host {
 public:
  std::map<std::string, std::string> files;

  std::optional<std::string> read_file(const std::string& path, std::size_t most) const override {
    const auto found = files.find(path);
    if (found == files.end()) return std::nullopt;
    return found->second.substr(0, most);
  }

  std::optional<std::vector<std::string>> list_folder(const std::string& path) const override {
    std::vector<std::string> names;
    for (const auto& file : files) {
      const std::filesystem::path whole = file.first;
      // Backwards, since a host promises no order.
      if (whole.parent_path() == path) names.insert(names.begin(), whole.filename());
    }
    return names.empty() ? std::nullopt : std::optional(names);
  }

  std::string working_folder() const override { return "/pool"; }

  std::optional<std::string> environment(const std::string& name) const override {
    return name == "SITE" ? std::optional<std::string>("east") : std::nullopt;
  }

  std::map<std::string, std::string> facts() const override {
    return {{"FULL_HOSTNAME", "cm.example.org"}};
  }

  std::int64_t now() const override { return 1'800'000'000; }
  std::uint64_t random() const override { return generator_(); }

 private:
  mutable std::mt19937_64 generator_;
};

}  // namespace parley::testing
