#include "tests/tools/run.h"

#include <stdexcept>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "tests/support/scratch.h"

namespace parley::testing {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

std::vector<std::string> environment_of(const RunOptions& options, const std::string& home) {
  auto variables = options.environment;
  variables.insert({{"TZ", "UTC"}, {"HOME", home}});
  std::vector<std::string> lines;
  lines.reserve(variables.size());
  for (const auto& [name, value] : variables) lines.emplace_back(name).append("=").append(value);
  return lines;
}

}  // namespace

Outcome run_parley(const std::vector<std::string>& arguments, const RunOptions& options) {
  const Scratch streams;
  const Scratch home;
  const std::string in = streams.write("in", options.input);
  const std::string out = streams.write("out", "");
  const std::string err = streams.write("err", "");
  const std::filesystem::path& folder = options.folder.empty() ? home.folder() : options.folder;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, in.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(
      &actions, 1, options.output.empty() ? out.c_str() : options.output.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

  std::vector<std::string> words{PARLEY_PROGRAM};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> environment = environment_of(options, home.folder());
  pid_t child = 0;
  const int fault = posix_spawn(&child, PARLEY_PROGRAM, &actions, nullptr,
                                null_terminated(words).data(), null_terminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);

  int status = 0;
  if (fault != 0 || waitpid(child, &status, 0) != child) {
    throw std::runtime_error("cannot run " PARLEY_PROGRAM);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents_of(out),
          contents_of(err)};
}

}  // namespace parley::testing
