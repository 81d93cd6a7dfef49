#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace parley::testing {

struct RunOptions {
  std::string input;
  std::filesystem::path folder;  // to run in; by default an empty one
  // Besides these the command sees only TZ=UTC and an empty HOME.
  std::map<std::string, std::string> environment;
  std::filesystem::path output;  // where standard output goes, if not to Outcome::out
};

struct Outcome {
  int status = 0;  // 128 plus the signal, if one ended it
  std::string out;
  std::string err;
};

// Runs the built `parley` to its end.
Outcome run_parley(const std::vector<std::string>& arguments, const RunOptions& options = {});

}  // namespace parley::testing
