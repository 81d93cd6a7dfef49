#include "collector/htcondor/wire/packets.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include "classad/support/error.h"

namespace parley::wire {
namespace {

constexpr std::size_t kBytesAtATime = std::size_t{128} << 10;

std::uint32_t load_word(const char* at) {
  return boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(at));
}

void store_word(char* at, std::size_t word) {
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(at),
                               static_cast<std::uint32_t>(word));
}

std::string packet_header(bool ends_message, std::size_t size) {
  std::string header(Packets::kHeaderBytes, ends_message ? '\1' : '\0');
  store_word(&header[1], size);
  return header;
}

}  // namespace

void Packets::Direction::note(std::string_view bytes) {
  if (!clear) clear.emplace();
  clear->add(bytes);
}

void Packets::Direction::finish_digest() {
  digest = clear ? clear->finish() : std::string(Sha256::kBytes, '\0');
}

std::string Packets::Direction::next_iv() {
  if (count == std::numeric_limits<std::uint32_t>::max()) {
    throw Error("the connection has carried all the packets that its key allows");
  }
  std::string iv = first_iv;
  store_word(iv.data(), load_word(iv.data()) + count++);
  return iv;
}

void Packets::encrypt(const Secret& key, const Random& random) {
  sent_.finish_digest();
  received_.finish_digest();
  sent_.first_iv = random(Gcm::kIvBytes);
  cipher_.emplace(key);
}

void Packets::queue(std::string_view content, bool ends_message) {
  if (cipher_) {
    const bool first = sent_.count == 0;
    const std::string_view opening = first ? sent_.first_iv : std::string_view();
    const std::string header =
        packet_header(ends_message, opening.size() + content.size() + Gcm::kTagBytes);
    queued_.append(header).append(opening);
    cipher_->seal(sent_.next_iv(), first ? sent_.digest + received_.digest + header : header,
                  content, queued_);
  } else {
    const std::string header = packet_header(ends_message, content.size());
    sent_.note(header);
    sent_.note(content);
    queued_.append(header).append(content);
  }
  if (queued_.size() >= kBytesAtATime) flush();
}

void Packets::flush() {
  if (queued_.empty()) return;
  transport_.write(queued_);
  queued_.clear();
}

// The view lasts until the next call.
std::string_view Packets::take(std::size_t size) {
  if (filled_ - unread_ < size) {
    std::memmove(buffer_.data(), buffer_.data() + unread_, filled_ - unread_);
    filled_ -= std::exchange(unread_, 0);
    // A short conversation needs no large buffer.
    const std::size_t ample = std::clamp<std::size_t>(2 * buffer_.size(), 2048, kBytesAtATime);
    buffer_.resize(std::max({buffer_.size(), size, ample}));
    while (filled_ < size) filled_ += transport_.read_some(std::span(buffer_).subspan(filled_));
  }
  unread_ += size;
  return {buffer_.data() + unread_ - size, size};
}

bool Packets::read(std::string& content) {
  flush();
  const std::string header(take(kHeaderBytes));
  const std::size_t size = load_word(&header[1]);
  if ((header[0] != 0 && header[0] != 1) || size == 0) {
    throw Error("it does not speak HTCondor's protocol");
  }
  if (size > kLargestPacket) {
    throw Error(fmt::format("it sent a packet above the limit of {} bytes", kLargestPacket));
  }
  const std::string_view body = take(size);
  if (cipher_) {
    open(header, body, content);
  } else {
    received_.note(header);
    received_.note(body);
    content += body;
  }
  return header[0] == 1;
}

void Packets::open(const std::string& header, std::string_view sealed, std::string& content) {
  const bool first = received_.count == 0;
  if (first) {
    received_.first_iv = sealed.substr(0, Gcm::kIvBytes);
    sealed.remove_prefix(received_.first_iv.size());
    received_.first_iv.resize(Gcm::kIvBytes);
  }
  if (!cipher_->open(received_.next_iv(), first ? received_.digest + sent_.digest + header : header,
                     sealed, content)) {
    throw Error("a packet fails its integrity check: it was changed, or made with another key");
  }
}

}  // namespace parley::wire
