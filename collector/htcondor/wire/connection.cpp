#include "collector/htcondor/wire/connection.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "collector/htcondor/wire/ad_writer.h"
#include "collector/htcondor/wire/channel.h"
#include "collector/htcondor/wire/vocabulary.h"

namespace parley::wire {
namespace {

// A real travels as its fraction, scaled by this, and its exponent.
constexpr double kFractionScale = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t kMostAttributes = 500'000;
// Stands before an attribute that the sender holds to be secret.
constexpr std::string_view kSecretMark("ZKM\0", 4);

}  // namespace

struct Connection::Impl {
  std::unique_ptr<Channel> channel;
  std::shared_ptr<classad::io::ExpressionCache> expressions;
  Vocabulary* vocabulary;
  AdWriter ad_writer{*channel};
  bool broken = false;

  template <typename Action>
  auto use(const Action& action) {
    try {
      if (broken) throw Unreachable("the connection has failed before");
      return action(*channel);
    } catch (const Error& error) {
      broken = true;
      throw_like(error, fmt::format("{}: {}", channel->peer_name(), error.what()));
    }
  }
};

Connection::Connection(std::unique_ptr<Channel> channel,
                       std::shared_ptr<classad::io::ExpressionCache> expressions,
                       Vocabulary* vocabulary)
    : impl_(new Impl{std::move(channel), std::move(expressions), vocabulary}) {}

Connection::~Connection() = default;
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;

Connection& Connection::put_integer(std::int64_t number) {
  impl_->use([&](Channel& channel) { channel.put_integer(number); });
  return *this;
}

Connection& Connection::put(double number) {
  impl_->use([&](Channel& channel) {
    if (!std::isfinite(number)) throw Error("a number that is not finite cannot be sent to it");
    int exponent = 0;
    const double fraction = std::frexp(number, &exponent);
    channel.put_integer(std::llround(fraction * kFractionScale)).put_integer(exponent);
  });
  return *this;
}

Connection& Connection::put(std::string_view text) {
  impl_->use([&](Channel& channel) { channel.put_text(text); });
  return *this;
}

Connection& Connection::put(const Secret& secret) {
  impl_->use([&](Channel& channel) {
    if (!channel.packets().is_encrypted()) {
      throw Error("a secret cannot be sent to it without encryption");
    }
    channel.put_text(secret.reveal());
  });
  return *this;
}

Connection& Connection::put(const classad::Ad& ad, AdEnding ending) {
  impl_->use([&](Channel& channel) {
    impl_->ad_writer.put(ad);
    if (ending == AdEnding::types) channel.put_text("").put_text("");
  });
  return *this;
}

void Connection::end_message() {
  impl_->use([](Channel& channel) { channel.end_message(); });
}

void Connection::flush() {
  impl_->use([](Channel& channel) { channel.packets().flush(); });
}

std::int64_t Connection::read_integer() {
  return impl_->use([](Channel& channel) { return channel.read_integer(); });
}

double Connection::read_real() {
  return impl_->use([](Channel& channel) {
    const double fraction = static_cast<double>(channel.read_integer()) / kFractionScale;
    const auto exponent = std::clamp<std::int64_t>(channel.read_integer(), -9999, 9999);
    const double number = std::ldexp(fraction, static_cast<int>(exponent));
    if (!std::isfinite(number)) throw Error("it sent a number that is not finite");
    return number;
  });
}

std::string Connection::read_text() {
  return impl_->use([](Channel& channel) { return channel.read_text(); });
}

Secret Connection::read_secret() {
  return impl_->use([](Channel& channel) { return Secret(channel.read_terminated().data()); });
}

void Connection::read_ad(AdBatch& batch, AdEnding ending) {
  impl_->use([&](Channel& channel) {
    const std::int64_t count = channel.read_integer();
    if (count < 0 || count > kMostAttributes) {
      throw Error(fmt::format("it sent an ad of {} attributes, and the limit is {}", count,
                              kMostAttributes));
    }
    for (std::int64_t read = 0; read < count; ++read) {
      const std::string_view attribute = channel.read_terminated();
      if (attribute == kSecretMark) {
        batch.add_secret(channel.read_terminated());
      } else {
        if (impl_->vocabulary) impl_->vocabulary->admit(attribute);
        batch.add(attribute, *impl_->expressions);
      }
    }
    if (ending == AdEnding::types) {
      channel.read_terminated();
      channel.read_terminated();
    }
    batch.end_ad();
  });
}

ReceivedAd Connection::read_ad(AdEnding ending) {
  AdBatch batch;
  read_ad(batch, ending);
  Warnings ignored;
  return std::move(batch.take(ignored).front());
}

void Connection::read_end() {
  impl_->use([](Channel& channel) { channel.read_end(); });
}

void Connection::set_deadline(Deadline deadline) {
  impl_->channel->transport().set_deadline(deadline);
}

void Connection::limit_answer(std::uint64_t bytes) { impl_->channel->limit_total(bytes); }

std::uint64_t Connection::answer_size() const { return impl_->channel->total(); }

bool Connection::is_open() {
  Channel& channel = *impl_->channel;
  return !impl_->broken && !channel.packets().has_unread() && channel.transport().is_quiet();
}

}  // namespace parley::wire
