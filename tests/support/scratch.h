#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace parley::testing {

// A temporary folder, removed with all it holds.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::filesystem::path& folder() const { return folder_; }
  std::string path(std::string_view name) const { return folder_ / name; }
  // Creates the file and its folders, and returns its path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path folder_;
};

std::string contents_of(const std::filesystem::path& file);

// The lines of a file named from the top of the source tree, such as "tests/data/config.jsonl".
std::vector<std::string> source_lines(std::string_view file);

}  // namespace parley::testing
