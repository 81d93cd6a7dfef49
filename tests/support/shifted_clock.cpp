// For LD_PRELOAD. It adds to the calendar clock the seconds that are written in the file which
// PARLEY_CLOCK_FILE names, so that a test can make a running program's clock jump.
// libfaketime would do, but it deadlocks with jemalloc.
#include <array>
#include <cstdlib>
#include <ctime>

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" int shifted_clock_gettime(clockid_t clock, timespec* now) __asm__("clock_gettime");
extern "C" time_t shifted_time(time_t* copy) __asm__("time");

int shifted_clock_gettime(clockid_t clock, timespec* now) {
  if (syscall(SYS_clock_gettime, clock, now) != 0) return -1;
  const char* file = clock == CLOCK_REALTIME ? std::getenv("PARLEY_CLOCK_FILE") : nullptr;
  if (file == nullptr) return 0;
  std::array<char, 32> text{};
  const int descriptor = open(file, O_RDONLY | O_CLOEXEC);
  if (read(descriptor, text.data(), text.size() - 1) > 0) now->tv_sec += std::atoll(text.data());
  close(descriptor);
  return 0;
}

time_t shifted_time(time_t* copy) {
  timespec now{};
  shifted_clock_gettime(CLOCK_REALTIME, &now);
  if (copy != nullptr) *copy = now.tv_sec;
  return now.tv_sec;
}
