#include "tools/event_log/event_log.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <ctime>
#include <system_error>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include "classad/support/error.h"

namespace parley::event_log {
namespace {

// HTCondor's numbers for them.
enum class Kind {
  submit = 0,
  execute = 1,
  evict = 4,
  terminate = 5,
  abort = 9,
  hold = 12,
  release = 13
};

// Readers know an event's end by a line of "...", so users' text may never start a line.
std::string within_line(std::string_view text) {
  constexpr std::size_t kLongest = 2000;
  std::size_t size = std::min(text.size(), kLongest);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  std::string line(text.substr(0, size));
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  std::replace_if(line.begin(), line.end(), is_control, ' ');
  return line;
}

std::string reason_line(std::string_view reason) {
  return fmt::format("\t{}\n", reason.empty() ? "Reason unspecified" : within_line(reason));
}

std::string event(Kind kind, const Stamp& stamp, std::string_view body) {
  const std::time_t time = stamp.time;
  std::tm local{};
  localtime_r(&time, &local);
  return fmt::format("{:03} ({:03}.{:03}.000) {:%F %T} {}...\n", static_cast<int>(kind),
                     stamp.cluster, stamp.process, local, body);
}

std::string days_and_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  return fmt::format("{} {:02}:{:02}:{:02}", whole / 86400, whole / 3600 % 24, whole / 60 % 60,
                     whole % 60);
}

// Nothing runs on the submitting host, so its "Local" usage is none.
std::string usage_lines(const CpuTime& cpu, std::string_view span) {
  return fmt::format(
      "\t\tUsr {0}, Sys {1}  -  {3} Remote Usage\n\t\tUsr {2}, Sys {2}  -  {3} Local Usage\n",
      days_and_time(cpu.user_seconds), days_and_time(cpu.system_seconds), days_and_time(0), span);
}

std::string transfer_lines(std::string_view span) {
  return fmt::format("\t0  -  {0} Bytes Sent By Job\n\t0  -  {0} Bytes Received By Job\n", span);
}

void lock_if_soon_free(int descriptor) {
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + std::chrono::seconds(10);
  struct flock whole_file {};
  whole_file.l_type = F_WRLCK;
  while (fcntl(descriptor, F_OFD_SETLK, &whole_file) != 0 && (errno == EAGAIN || errno == EACCES) &&
         steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

Error unwritable(const std::string& path, int code) {
  return {{path},
          fmt::format("the event log cannot be written: {}; check its folder and permissions",
                      std::generic_category().message(code))};
}

}  // namespace

std::string submitted(const Stamp& stamp, std::string_view host) {
  return event(Kind::submit, stamp,
               fmt::format("Job submitted from host: {}\n", within_line(host)));
}

std::string executing(const Stamp& stamp, std::string_view host, std::string_view slot) {
  return event(Kind::execute, stamp,
               fmt::format("Job executing on host: {}\n\tSlotName: {}\n", within_line(host),
                           within_line(slot)));
}

std::string terminated(const Stamp& stamp, const Ending& ending, const CpuTime& cpu) {
  const std::string how =
      ending.by_signal ? fmt::format("\t(0) Abnormal termination (signal {})\n\t(0) No core file\n",
                                     ending.number)
                       : fmt::format("\t(1) Normal termination (return value {})\n", ending.number);
  return event(Kind::terminate, stamp,
               "Job terminated.\n" + how + usage_lines(cpu, "Run") + usage_lines(cpu, "Total") +
                   transfer_lines("Run") + transfer_lines("Total"));
}

std::string evicted(const Stamp& stamp, const CpuTime& cpu, std::string_view reason) {
  return event(Kind::evict, stamp,
               fmt::format("Job was evicted.\n\t(0) CPU times\n{}{}\tReason: {}\n",
                           usage_lines(cpu, "Run"), transfer_lines("Run"), within_line(reason)));
}

std::string aborted(const Stamp& stamp, std::string_view reason) {
  return event(Kind::abort, stamp, "Job was aborted.\n" + reason_line(reason));
}

std::string held(const Stamp& stamp, std::string_view reason, int code, int subcode) {
  return event(
      Kind::hold, stamp,
      fmt::format("Job was held.\n{}\tCode {} Subcode {}\n", reason_line(reason), code, subcode));
}

std::string released(const Stamp& stamp, std::string_view reason) {
  return event(Kind::release, stamp, "Job was released.\n" + reason_line(reason));
}

// Without O_NONBLOCK, a named pipe that nobody reads would stop the writer for good.
LockedLog::LockedLog(std::string path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(),
                       O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0664)) {
  if (descriptor_ < 0) throw unwritable(path_, errno);
  lock_if_soon_free(descriptor_);
}

LockedLog::~LockedLog() { close(descriptor_); }

void LockedLog::append(std::string_view events) {
  const off_t start = lseek(descriptor_, 0, SEEK_END);
  for (std::size_t done = 0; done < events.size();) {
    const ssize_t written = write(descriptor_, events.data() + done, events.size() - done);
    if (written >= 0) {
      done += written;
    } else if (const int code = errno; code != EINTR) {
      // Half an event would make readers lose the next one too.
      if (done > 0) std::ignore = ftruncate(descriptor_, start);
      throw unwritable(path_, code);
    }
  }
}

}  // namespace parley::event_log
