#include "tools/worker/system.h"

#include <array>
#include <cerrno>
#include <ctime>
#include <system_error>

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "classad/support/error.h"

namespace parley::worker {

Uptime uptime() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return Uptime(now.tv_sec * 1000 + now.tv_nsec / 1'000'000);
}

std::int64_t steady_time() {
  static const auto boot = std::chrono::system_clock::now().time_since_epoch() - uptime();
  return std::chrono::floor<std::chrono::seconds>(boot + uptime()).count();
}

std::string describe_errno(int code) { return std::generic_category().message(code); }

int checked(long result, std::string_view action) {
  if (result < 0) throw Error(fmt::format("cannot {}: {}", action, describe_errno(errno)));
  return static_cast<int>(result);
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Descriptor, Descriptor> message_channel() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()),
          "make a socket pair");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Bell::Bell() : counter_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")) {}

void Bell::ring() const { eventfd_write(counter_.get(), 1); }

bool Bell::take() const {
  eventfd_t rings = 0;
  return eventfd_read(counter_.get(), &rings) == 0;
}

}  // namespace parley::worker
