#include "tools/worker/job_process.h"

#include <cstdlib>
#include <ctime>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "classad/support/error.h"
#include "tools/event_log/event_log.h"

namespace parley::worker {
namespace {

// The one descriptor that outlasts drop_inheritance(), until the program runs.
constexpr int kFailureDescriptor = 3;

[[noreturn]] void give_up(HoldCode code, int error_number, std::string_view reason) {
  send_message(kFailureDescriptor, StartFailure{code, error_number, Note(reason)});
  _exit(EXIT_FAILURE);
}

[[noreturn]] void give_up_on(HoldCode code, std::string_view action, const std::string& path) {
  const int number = errno;
  give_up(code, number, fmt::format("cannot {} {}: {}", action, path, describe_errno(number)));
}

void redirect(int stream, const std::string& path, int flags, HoldCode code) {
  const Descriptor file(open(path.c_str(), flags | O_NOCTTY, 0666));
  if (file.get() < 0 || dup2(file.get(), stream) < 0) {
    give_up_on(code, code == HoldCode::no_input ? "read" : "write", path);
  }
}

// Before any of the job's paths is opened, since one may be /dev/stderr.
void drop_inheritance(int failures) {
  dup2(failures, kFailureDescriptor);
  fcntl(kFailureDescriptor, F_SETFD, FD_CLOEXEC);
  closefrom(kFailureDescriptor + 1);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    redirect(stream, "/dev/null", O_RDWR, HoldCode::no_process);
  }
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  setpgid(0, 0);
}

// A change of user clears this, so it comes after.
void die_with(pid_t supervisor) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(EXIT_FAILURE);
}

void open_files(const Launch& launch) {
  if (chdir(launch.folder.c_str()) != 0) give_up_on(HoldCode::no_folder, "enter", launch.folder);
  if (access(launch.program.c_str(), X_OK) != 0) {
    give_up_on(HoldCode::no_process, "run", launch.program);
  }
  // Appending lets both streams go to one file.
  constexpr int kWriting = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
  redirect(STDIN_FILENO, launch.input, O_RDONLY, HoldCode::no_input);
  redirect(STDOUT_FILENO, launch.output, kWriting, HoldCode::no_output);
  redirect(STDERR_FILENO, launch.error, kWriting, HoldCode::no_output);
}

void log_execution(const Launch& launch) {
  if (launch.log.empty()) return;
  try {
    event_log::LockedLog log(launch.log);
    const std::string host = launch.slot.substr(launch.slot.rfind('@') + 1);
    log.append(event_log::executing({launch.cluster, launch.process, std::time(nullptr)}, host,
                                    launch.slot));
  } catch (const Error& error) {
    give_up(HoldCode::no_log, 0, error.what());
  }
}

[[noreturn]] void run_program(const Launch& launch, const Account& owner) {
  std::vector<std::string> arguments = launch.arguments;
  arguments.insert(arguments.begin(), launch.program);
  submit::Variables variables = launch.environment;
  variables.insert({{"HOME", owner.home}, {"USER", owner.name}, {"LOGNAME", owner.name}});
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));

  execve(launch.program.c_str(), pointers_to(arguments).data(), pointers_to(entries).data());
  // The file was there a moment ago, so what is missing is the program that its first line names.
  const bool is_script = errno == ENOENT || errno == ENOEXEC;
  give_up_on(HoldCode::no_process, "run",
             launch.program + (is_script ? " (check its #! line, and for DOS line ends)" : ""));
}

}  // namespace

JobProcess::JobProcess(const Launch& launch, const Account& owner) {
  auto [ours, theirs] = message_channel();
  failures_ = std::move(ours);
  const pid_t supervisor = getpid();
  id_ = checked(fork(), "start a process");
  if (id_ != 0) return;
  try {
    drop_inheritance(theirs.get());
    become(owner);
    die_with(supervisor);
    open_files(launch);
    log_execution(launch);
    run_program(launch, owner);
  } catch (const std::exception& error) {
    give_up(HoldCode::no_process, 0, error.what());
  }
}

std::optional<StartFailure> JobProcess::failure() const {
  return receive_messages<StartFailure>(failures_.get()).last;
}

}  // namespace parley::worker
