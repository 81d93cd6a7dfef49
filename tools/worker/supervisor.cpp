#include "tools/worker/supervisor.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <tuple>

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "classad/support/error.h"
#include "tools/event_log/event_log.h"
#include "tools/worker/job_process.h"
#include "tools/worker/process_tree.h"

namespace parley::worker {
namespace {

using protocol::Outcome;
using protocol::StopCause;

// How a run ended.
struct Verdict {
  Report report;
  StopCause cause = StopCause::evicted;  // if it was evicted
  HoldCode hold = HoldCode::no_process;  // if it failed
};

Verdict failed_to_start(const StartFailure& failure) {
  return {.report = {Outcome::failed, failure.error_number, failure.reason}, .hold = failure.code};
}

Launch read_launch() {
  const Descriptor file(kLaunchDescriptor);
  std::string packed(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0), '\0');
  packed.resize(std::max<ssize_t>(pread(file.get(), packed.data(), packed.size(), 0), 0));
  return unpack_launch(packed);
}

Descriptor catch_all_signals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  return Descriptor(checked(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK), "catch signals"));
}

void signal_descendants(std::initializer_list<int> signals) {
  for (const pid_t process : descendants_of(getpid(), list_processes())) {
    for (const int signal : signals) kill(process, signal);
  }
}

protocol::ResourceUse use_of_children(Uptime elapsed) {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {std::chrono::duration<double>(elapsed).count(), seconds(usage.ru_utime),
          seconds(usage.ru_stime), static_cast<double>(usage.ru_maxrss) / 1024};
}

// One run of a job, from its first process to the end of its last.
class Watch {
 public:
  Watch(const Launch& launch, const Account& owner)
      : launch_(launch), owner_(owner), countdown_(launch.grace, {}) {}

  Verdict run() {
    const Uptime start = uptime();
    listen();
    if (verdict_) return *verdict_;
    const JobProcess job(launch_, owner_);
    while (reap(job)) {
      listen();
      const Countdown::Step step = countdown_.step(uptime());
      if (step == Countdown::Step::ask) signal_descendants({launch_.kill_signal, SIGCONT});
      if (step == Countdown::Step::kill) signal_descendants({SIGKILL});
      doze();
    }
    verdict_->report.use = use_of_children(uptime() - start);
    return *verdict_;
  }

 private:
  // What comes first stands: a job that exits when asked to stop has not completed.
  void conclude(const Verdict& verdict) {
    if (!verdict_) verdict_ = verdict;
    countdown_.stop();
  }

  void interrupt(StopCause cause, const Note& reason) {
    conclude({{Outcome::evicted, 0, reason}, cause});
  }

  void listen() {
    const Mail mail = receive_messages<Directive>(kChannelDescriptor);
    if (mail.last) countdown_.renew(mail.last->lease);
    if (mail.last && mail.last->stop) interrupt(*mail.last->stop, mail.last->reason);
    has_worker_ = !mail.closed;
    if (!has_worker_) interrupt(StopCause::evicted, Note("its worker died"));
    if (countdown_.has_lapsed(uptime())) {
      interrupt(StopCause::evicted, Note("its lease ran out"));
    }
    for (signalfd_siginfo caught{}; read(signals_.get(), &caught, sizeof caught) > 0;) {
      if (caught.ssi_signo == SIGCHLD) child_changed_ = true;
      if (caught.ssi_signo == SIGTERM) interrupt(StopCause::evicted, Note("it got SIGTERM"));
    }
  }

  // Whether any process is left. Orphans become our children, so with no child there is none.
  bool reap(const JobProcess& job) {
    child_changed_ = false;
    for (int status = 0;;) {
      const pid_t child = waitpid(-1, &status, WNOHANG | __WALL);
      if (child <= 0) return child == 0;
      if (child != job.id()) continue;
      if (const auto failure = job.failure()) {
        conclude(failed_to_start(*failure));
      } else if (WIFEXITED(status)) {
        conclude({{Outcome::exited, WEXITSTATUS(status)}});
      } else {
        conclude({{Outcome::signalled, WTERMSIG(status)}});
      }
    }
  }

  // The shortest nap paces the killing. The longest is for poll's clock, which stops while the
  // host sleeps.
  void doze() const {
    if (child_changed_) return;
    const Uptime nap = std::clamp(countdown_.next_step() - uptime(), Uptime(10), Uptime(1000));
    std::array<pollfd, 2> sources{
        {{signals_.get(), POLLIN}, {has_worker_ ? kChannelDescriptor : -1, POLLIN}}};
    poll(sources.data(), sources.size(), static_cast<int>(nap.count()));
  }

  const Launch& launch_;
  const Account& owner_;
  const Descriptor signals_ = catch_all_signals();
  Countdown countdown_;
  std::optional<Verdict> verdict_;
  bool has_worker_ = true;
  bool child_changed_ = false;
};

std::string closing_events(const Launch& launch, const Verdict& verdict) {
  constexpr int kHeldByUser = 1;
  const event_log::Stamp stamp{launch.cluster, launch.process, std::time(nullptr)};
  const Report& report = verdict.report;
  const event_log::CpuTime cpu{report.use.user_seconds, report.use.system_seconds};
  const std::string reason = report.reason.text();
  if (report.outcome == Outcome::failed) {
    return event_log::held(stamp, reason, static_cast<int>(verdict.hold), report.code);
  }
  if (report.outcome != Outcome::evicted) {
    return event_log::terminated(stamp, {report.outcome == Outcome::signalled, report.code}, cpu);
  }
  std::string events = event_log::evicted(stamp, cpu, reason);
  if (verdict.cause == StopCause::removed) events += event_log::aborted(stamp, reason);
  if (verdict.cause == StopCause::held) events += event_log::held(stamp, reason, kHeldByUser);
  return events;
}

void log_ending(const Launch& launch, const Account& owner, const Verdict& verdict) {
  if (launch.log.empty()) return;
  try {
    act_for(owner);
    event_log::LockedLog(launch.log).append(closing_events(launch, verdict));
  } catch (const Error&) {
    // How the job ended stands, and the server still hears of it.
  }
}

Account owner_of(const Launch& launch) {
  const std::optional<Account> owner = find_account(launch.owner);
  if (!owner) throw Error(fmt::format("this host has no user named {}", launch.owner));
  if (const auto objection = objection_to(*owner, own_identity())) throw Error(*objection);
  return *owner;
}

Report run_and_log(const Launch& launch) {
  std::optional<Account> owner;
  Verdict verdict;
  try {
    owner = owner_of(launch);
    if (!launch.fault.empty()) throw Error(launch.fault);
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the job's orphans");
    verdict = Watch(launch, *owner).run();
  } catch (const Error& error) {
    verdict = failed_to_start({.reason = Note(error.what())});
  }
  if (owner) log_ending(launch, *owner, verdict);
  return verdict.report;
}

}  // namespace

int supervise() {
  Launch launch;
  try {
    launch = read_launch();
  } catch (const std::exception&) {
    std::fputs("parley: this command is only for parley worker to run\n", stderr);
    return 2;
  }
  prctl(PR_SET_NAME, kSupervisorName.data());
  std::ignore = chdir("/");
  umask(022);
  send_message(kChannelDescriptor, run_and_log(launch));
  return 0;
}

}  // namespace parley::worker
