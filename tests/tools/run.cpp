#include "tests/tools/run.h"

#include <array>
#include <cstdlib>
#include <stdexcept>

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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
  for (const char* name : {"ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    if (const char* value = std::getenv(name)) variables.emplace(name, value);
  }
  std::vector<std::string> lines;
  lines.reserve(variables.size());
  for (const auto& [name, value] : variables) lines.emplace_back(name).append("=").append(value);
  return lines;
}

// All that a child needs, made before the fork since it may not allocate.
struct Launch {
  std::array<std::string, 3> streams;
  std::string folder;
  const passwd* user = nullptr;
  bool is_parley = true;
  std::vector<char*> words;
  std::vector<char*> environment;
};

bool become(const passwd& user) {
  return setgroups(0, nullptr) == 0 && setgid(user.pw_gid) == 0 && setuid(user.pw_uid) == 0;
}

// Returns only on failure.
void execute(const Launch& launch) {
  for (int stream = 0; stream < 3; ++stream) {
    const int file =
        open(launch.streams[stream].c_str(), O_CLOEXEC | (stream == 0 ? O_RDONLY : O_WRONLY));
    if (dup2(file, stream) < 0) return;
  }
  // Opened first, as another user may be unable to reach the build folder.
  const int parley = open(PARLEY_PROGRAM, O_RDONLY | O_CLOEXEC);
  if (chdir(launch.folder.c_str()) != 0) return;
  if (launch.user != nullptr && !become(*launch.user)) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (launch.is_parley) {
    fexecve(parley, launch.words.data(), launch.environment.data());
  } else {
    execvpe(launch.words.front(), launch.words.data(), launch.environment.data());
  }
}

}  // namespace

Process::Process(const std::vector<std::string>& arguments, const RunOptions& options) {
  std::vector<std::string> words{options.program.empty() ? PARLEY_PROGRAM : options.program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> environment = environment_of(options, home_.folder());
  const std::string out = streams_.write("out", "");
  const Launch launch{.streams = {streams_.write("in", options.input),
                                  options.output.empty() ? out : options.output.string(),
                                  streams_.write("err", "")},
                      .folder = options.folder.empty() ? home_.folder() : options.folder,
                      .user = options.user.empty() ? nullptr : getpwnam(options.user.c_str()),
                      .is_parley = options.program.empty(),
                      .words = null_terminated(words),
                      .environment = null_terminated(environment)};
  if (!options.user.empty() && launch.user == nullptr) {
    throw std::runtime_error("there is no user " + options.user);
  }
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot run " + words.front());
  if (pid_ == 0) {
    execute(launch);
    _exit(127);
  }
}

Process::~Process() {
  if (status_) return;
  kill(pid_, SIGTERM);
  kill(pid_, SIGCONT);
  waitpid(pid_, nullptr, 0);
}

bool Process::running() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
  return !status_;
}

std::string Process::log() const { return contents_of(streams_.path("err")); }

Outcome Process::wait() {
  if (int status = 0; !status_ && waitpid(pid_, &status, 0) == pid_) status_ = status;
  const int status = status_.value();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          contents_of(streams_.path("out")), log()};
}

Outcome Process::stop(int signal) {
  if (!status_) kill(pid_, signal);
  return wait();
}

Outcome run_parley(const std::vector<std::string>& arguments, const RunOptions& options) {
  return Process(arguments, options).wait();
}

}  // namespace parley::testing
