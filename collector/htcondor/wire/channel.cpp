#include "collector/htcondor/wire/channel.h"

#include <utility>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include "classad/support/error.h"

namespace parley::wire {
namespace {

constexpr std::size_t kUsualPacket = std::size_t{64} << 10;
constexpr std::size_t kIntegerBytes = 8;

void encode_integer(std::int64_t number, std::string& out) {
  const std::int64_t big = boost::endian::native_to_big(number);
  out.append(reinterpret_cast<const char*>(&big), kIntegerBytes);
}

[[noreturn]] void refuse_long_string() {
  throw Error(fmt::format("it sent a string above the limit of {} bytes", kLongestString));
}

}  // namespace

Channel::Channel(std::unique_ptr<Transport> transport, std::string peer_name)
    : transport_(std::move(transport)), peer_name_(std::move(peer_name)), packets_(*transport_) {}

Channel& Channel::put_integer(std::int64_t number) {
  encode_integer(number, outgoing_);
  send_full_packets();
  return *this;
}

void Channel::encode_text(std::string_view text, std::string& out) const {
  if (text.find('\0') != text.npos) throw Error("a string that holds a NUL cannot be sent to it");
  if (packets_.is_encrypted()) encode_integer(static_cast<std::int64_t>(text.size() + 1), out);
  out.append(text).push_back('\0');
}

Channel& Channel::put_text(std::string_view text) {
  encode_text(text, outgoing_);
  send_full_packets();
  return *this;
}

Channel& Channel::put_bytes(std::string_view bytes) {
  outgoing_ += bytes;
  send_full_packets();
  return *this;
}

// Something is always left for the last packet, since none may be empty.
void Channel::send_full_packets() {
  std::size_t sent = 0;
  for (; outgoing_.size() - sent > kUsualPacket; sent += kUsualPacket) {
    packets_.queue(std::string_view(outgoing_).substr(sent, kUsualPacket), false);
  }
  if (sent > 0) outgoing_.erase(0, sent);
}

void Channel::end_message() {
  if (!outgoing_.empty()) packets_.queue(outgoing_, true);
  outgoing_.clear();
}

void Channel::limit_total(std::uint64_t bytes) {
  total_limit_ = bytes;
  total_bytes_ = 0;
}

void Channel::read_packet() {
  if (message_is_whole_) throw Error("its message ended too soon");
  incoming_.erase(0, std::exchange(consumed_, 0));
  const std::size_t before = incoming_.size();
  message_is_whole_ = packets_.read(incoming_);
  const std::size_t size = Packets::kHeaderBytes + incoming_.size() - before;
  message_bytes_ += size;
  total_bytes_ += size;
  if (total_bytes_ > total_limit_) {
    throw Error(fmt::format("its answer is above the limit of {} bytes", total_limit_));
  }
  if (message_bytes_ > message_limit_) {
    throw Error(fmt::format("it sent a message above the limit of {} bytes", message_limit_));
  }
}

std::string_view Channel::read_bytes(std::size_t size) {
  while (unread() < size) read_packet();
  consumed_ += size;
  return {incoming_.data() + consumed_ - size, size};
}

std::int64_t Channel::read_integer() {
  return boost::endian::load_big_s64(
      reinterpret_cast<const unsigned char*>(read_bytes(kIntegerBytes).data()));
}

std::size_t Channel::plain_text_size() {
  std::size_t searched = 0;
  std::size_t end = 0;
  while ((end = incoming_.find('\0', consumed_ + searched)) == std::string::npos) {
    searched = unread();
    if (searched > kLongestString) refuse_long_string();
    read_packet();
  }
  return end + 1 - consumed_;
}

std::string_view Channel::read_terminated() {
  const std::uint64_t size =
      packets_.is_encrypted() ? static_cast<std::uint64_t>(read_integer()) : plain_text_size();
  if (size > kLongestString) refuse_long_string();
  const std::string_view text = read_bytes(size);
  if (!text.ends_with('\0')) throw Error("it sent a string that has no end");
  return text;
}

void Channel::read_end() {
  while (message_bytes_ > 0 && unread() == 0 && !message_is_whole_) read_packet();
  if (unread() > 0) throw Error("its message holds more than was expected");
  message_bytes_ = 0;
  message_is_whole_ = false;
}

}  // namespace parley::wire
