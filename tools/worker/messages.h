#pragma once

#include <array>
#include <cerrno>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include <sys/socket.h>

#include "collector/protocol.h"
#include "tools/worker/countdown.h"

// What a worker and a supervisor tell each other. They are one program, so plain structs do.
namespace parley::worker {

// A supervisor's descriptors, and the name that `ps` shows for it.
inline constexpr int kChannelDescriptor = 0;
inline constexpr int kLaunchDescriptor = 3;
inline constexpr std::string_view kSupervisorName = "parley-job";

// Text, cut to a fixed size between two characters.
class Note {
 public:
  Note() = default;
  explicit Note(std::string_view text) {
    std::size_t size = std::min(text.size(), bytes_.size() - 1);
    while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
    text.copy(bytes_.data(), size);
  }
  std::string text() const { return bytes_.data(); }

 private:
  std::array<char, 1024> bytes_{};
};

// Each says all there is to say, so only the last one matters.
struct Directive {
  Lease lease;
  std::optional<protocol::StopCause> stop;
  Note reason;
};

// A supervisor's last word, once the job's processes are gone.
struct Report {
  protocol::Outcome outcome = protocol::Outcome::failed;
  int code = 0;
  Note reason;
  protocol::ResourceUse use;
};

template <typename Message>
void send_message(int channel, const Message& message) {
  static_assert(std::is_trivially_copyable_v<Message>);
  send(channel, &message, sizeof message, MSG_NOSIGNAL);
}

template <typename Message>
struct Mail {
  std::optional<Message> last;
  bool closed = false;
};

template <typename Message>
Mail<Message> receive_messages(int channel) {
  Mail<Message> mail;
  for (Message message;;) {
    const ssize_t size = recv(channel, &message, sizeof message, 0);
    if (size > 0) {
      mail.last = message;
    } else if (size == 0 || errno != ECONNRESET) {  // A reset comes ahead of what is still queued.
      mail.closed = size == 0 || errno != EAGAIN;
      return mail;
    }
  }
}

}  // namespace parley::worker
