#include "tools/worker/supervised_job.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "classad/support/error.h"
#include "tools/worker/process_tree.h"
#include "tools/worker/supervisor.h"

namespace parley::worker {
namespace {

// `parley supervise JOB WORKER PID`. The last three are for `ps`, and for a later worker.
enum SupervisorArgument { kWorkerName = 3, kWorkerId, kSupervisorArguments };

Descriptor file_in_memory(std::string_view text) {
  Descriptor file(checked(memfd_create("launch", MFD_CLOEXEC), "make a file in memory"));
  while (!text.empty()) {
    text.remove_prefix(checked(write(file.get(), text.data(), text.size()), "describe the job"));
  }
  return file;
}

// A job can read the environment of a supervisor of its own user, so it holds only what the
// program needs to load, and to tell the time.
std::vector<std::string> supervisor_environment() {
  std::vector<std::string> entries;
  for (const char* name : {"LD_LIBRARY_PATH", "TZ"}) {
    if (const char* value = std::getenv(name)) entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

// In a session of its own, so that Ctrl-C reaches only the worker.
pid_t spawn_supervisor(std::vector<std::string> arguments, int channel, int launch) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, channel, kChannelDescriptor);
  posix_spawn_file_actions_adddup2(&files, launch, kLaunchDescriptor);
  posix_spawn_file_actions_addclosefrom_np(&files, kLaunchDescriptor + 1);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&settings, &all);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> environment = supervisor_environment();
  pid_t id = 0;
  const int code = posix_spawn(&id, "/proc/self/exe", &files, &settings,
                               pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&files);
  if (code != 0) throw Error("cannot start a supervisor: " + describe_errno(code));
  return id;
}

// Whether there was any.
bool kill_session(pid_t session) {
  bool found = false;
  for (const Process& process : list_processes()) {
    if (process.session == session && kill(process.id, SIGKILL) == 0) found = true;
  }
  return found;
}

}  // namespace

SupervisedJob::SupervisedJob(const std::string& worker, const Launch& launch,
                             const Directive& first) {
  auto [ours, theirs] = message_channel();
  channel_ = std::move(ours);
  direct(first);
  supervisor_ = spawn_supervisor(
      {"parley", std::string(kSuperviseCommand),
       fmt::format("{}.{}", launch.cluster, launch.process), worker, std::to_string(getpid())},
      theirs.get(), file_in_memory(pack(launch)).get());
}

SupervisedJob::~SupervisedJob() {
  channel_ = Descriptor();
  while (waitpid(supervisor_, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::optional<Report> SupervisedJob::report() {
  const Mail mail = receive_messages<Report>(channel_.get());
  if (mail.last) report_ = mail.last;
  if (!mail.closed) return std::nullopt;
  if (report_) return report_;
  // Until the supervisor is reaped, its id names no other session.
  constexpr int kMostRounds = 100;
  for (int round = 0; round < kMostRounds && kill_session(supervisor_); ++round) usleep(10'000);
  return Report{protocol::Outcome::failed, 0, Note("its supervisor was killed")};
}

bool has_orphaned_jobs(const std::string& worker) {
  return std::ranges::any_of(list_processes(), [&](const Process& process) {
    if (process.name != kSupervisorName) return false;
    const std::vector<std::string> arguments = own_process_arguments(process.id);
    return arguments.size() == kSupervisorArguments && arguments[kWorkerName] == worker &&
           arguments[kWorkerId] != std::to_string(process.parent);
  });
}

}  // namespace parley::worker
