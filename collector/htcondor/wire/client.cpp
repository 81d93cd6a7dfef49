#include "collector/htcondor/wire/client.h"

#include <ctime>

#include <fmt/format.h>

#include "classad/io/expression_cache.h"
#include "collector/htcondor/wire/greeting.h"
#include "collector/htcondor/wire/sockets.h"

namespace parley::wire {
namespace {

std::string daemon_name(const Address& daemon) {
  const std::string place = to_string(daemon.endpoints.at(0));
  return daemon.shared_port_id.empty() ? place : place + "?sock=" + daemon.shared_port_id;
}

}  // namespace

struct Client::Impl {
  Settings settings;
  std::vector<Token> tokens;
  Sessions sessions;
  std::shared_ptr<classad::io::ExpressionCache> expressions =
      std::make_shared<classad::io::ExpressionCache>();

  std::unique_ptr<Channel> connect(const Address& daemon, const CallOptions& options) const {
    auto channel =
        std::make_unique<Channel>(connect_to(reachable_endpoints(daemon, settings.private_network),
                                             {options.patience, options.deadline, options.stop}),
                                  daemon_name(daemon));
    if (!daemon.shared_port_id.empty()) ask_shared_port(*channel, daemon.shared_port_id);
    return channel;
  }

  std::unique_ptr<Channel> greet(const Address& daemon, int command, const CallOptions& options) {
    const auto resume = [&](const std::optional<Session>& session) -> std::unique_ptr<Channel> {
      if (!session) return nullptr;
      auto channel = connect(daemon, options);
      if (!resume_session(*channel, command, *session, random_bytes)) return nullptr;
      return channel;
    };
    if (settings.use_capabilities) {
      if (auto channel = resume(session_within(options.capability, command))) return channel;
    }
    const std::string place = daemon_name(daemon);
    const std::int64_t now = std::time(nullptr);
    if (const std::optional<Session> session = sessions.use(place, command, now)) {
      if (auto channel = resume(session)) return channel;
      sessions.forget(place);  // The daemon has restarted.
    }
    auto channel = connect(daemon, options);
    sessions.keep(
        place, open_session(*channel, command, {settings.client, tokens, random_bytes, now}), now);
    return channel;
  }
};

Client::Client(Settings settings, std::vector<Token> tokens)
    : impl_(new Impl{std::move(settings), std::move(tokens), Sessions()}) {
  allow_many_connections();
}

Client::~Client() = default;

Connection Client::call(const Address& daemon, int command, const CallOptions& options) try {
  std::unique_ptr<Channel> channel = impl_->greet(daemon, command, options);
  channel->limit_messages(kLargestReply);
  return {std::move(channel), impl_->expressions};
} catch (const Error& error) {
  throw_like(error, fmt::format("{}: {}", daemon_name(daemon), error.what()));
}

std::vector<ReceivedAd> Client::query(const Address& collector, int command,
                                      const classad::Ad& query, Warnings& warnings,
                                      const CallOptions& options) {
  Connection connection = call(collector, command, options);
  connection.send(query);
  AdBatch batch;
  while (connection.read_integer() != 0) connection.read_ad(batch);
  connection.read_end();
  return batch.take(warnings);
}

}  // namespace parley::wire
