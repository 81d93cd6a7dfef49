#pragma once

#include <fnmatch.h>

#include "tests/config/fake_host.h"
#include "tests/fuzz/target.h"

namespace parley::fuzz {

// A computer whose files are the parts of an input, all in /pool. The first is /pool/main.
class InputHost final : public testing::FakeHost {
 public:
  static constexpr const char* kMainFile = "/pool/main";

  explicit InputHost(std::string_view input) {
    files = {{"/bin/true", ""}, {"/bin/sh", ""}};
    for (const auto& [title, text] : parts_of(input)) {
      files.emplace(title.empty() ? kMainFile : "/pool/" + std::string(title), text);
    }
  }

  config::PathKind kind_of(const std::string& path) const override {
    if (files.contains(path)) return config::PathKind::file;
    return list_folder(path) ? config::PathKind::folder : config::PathKind::absent;
  }

  std::vector<std::string> match_paths(const std::string& pattern) const override {
    std::vector<std::string> paths;
    for (const auto& [path, text] : files) {
      if (fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0) paths.push_back(path);
    }
    return paths;
  }

  std::map<std::string, std::string> whole_environment() const override {
    return {{"SITE", "east"}, {"ODD", "it's \"x\"; y=\n"}};
  }
};

}  // namespace parley::fuzz
