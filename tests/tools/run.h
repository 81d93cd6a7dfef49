#pragma once

#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "tests/support/scratch.h"

namespace parley::testing {

struct RunOptions {
  std::string input;
  std::filesystem::path folder;  // to run in; by default an empty one
  // Besides these the command sees only TZ=UTC and an empty HOME.
  std::map<std::string, std::string> environment;
  std::filesystem::path output;  // where standard output goes, if not to Outcome::out
  std::string user;              // a Unix user to run as, which only root can ask for
  std::string program;           // to be found on PATH and run in place of `parley`
};

struct Outcome {
  int status = 0;  // 128 plus the signal, if one ended it
  std::string out;
  std::string err;
};

// The built `parley`, running in the background. It is killed if the test program dies.
class Process {
 public:
  explicit Process(const std::vector<std::string>& arguments, const RunOptions& options = {});
  // Stops it if it still runs.
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  // Its standard error so far.
  std::string log() const;

  Outcome wait();
  // Sends the signal, and waits.
  Outcome stop(int signal = SIGTERM);

 private:
  Scratch streams_;
  Scratch home_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

// Runs the built `parley` to its end.
Outcome run_parley(const std::vector<std::string>& arguments, const RunOptions& options = {});

}  // namespace parley::testing
