#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// A job's event log (`log =` in a submit file), in the text form that HTCondor's readers accept.
namespace parley::event_log {

struct Stamp {
  std::int64_t cluster = 0;
  std::int64_t process = 0;
  std::int64_t time = 0;  // Unix seconds; the log shows local time
};

struct CpuTime {
  double user_seconds = 0;
  double system_seconds = 0;
};

struct Ending {
  bool by_signal = false;
  int number = 0;  // the exit code, or the signal
};

// Each gives the text of one event. Whatever a host or a reason holds, it stays within one line of
// that event.
std::string submitted(const Stamp& stamp, std::string_view host);
std::string executing(const Stamp& stamp, std::string_view host, std::string_view slot);
std::string terminated(const Stamp& stamp, const Ending& ending, const CpuTime& cpu);
std::string evicted(const Stamp& stamp, const CpuTime& cpu, std::string_view reason);
std::string aborted(const Stamp& stamp, std::string_view reason);
std::string held(const Stamp& stamp, std::string_view reason, int code, int subcode = 0);
std::string released(const Stamp& stamp, std::string_view reason);

// A log that is open for appending, and locked against other writers until this is destroyed. It
// is opened with the rights of the calling process, so only a job's owner should make one.
class LockedLog {
 public:
  // Creates the file if need be. Waits a few seconds for the lock and then goes on without it, so
  // that a stuck holder stops no job. Throws Error.
  explicit LockedLog(std::string path);
  LockedLog(const LockedLog&) = delete;
  LockedLog& operator=(const LockedLog&) = delete;
  ~LockedLog();

  // Takes any number of whole events. Throws Error.
  void append(std::string_view events);

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace parley::event_log
