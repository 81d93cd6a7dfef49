#include "collector/htcondor/wire/server.h"

#include <algorithm>
#include <ctime>
#include <list>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "classad/io/expression_cache.h"
#include "collector/htcondor/wire/admission.h"
#include "collector/htcondor/wire/sockets.h"
#include "collector/htcondor/wire/vocabulary.h"

namespace parley::wire {

class Server::Impl {
 public:
  explicit Impl(ServerOptions options) : options_(std::move(options)) {
    Warnings warnings;
    read_signing_keys(options_.settings, config::system_host(), warnings);
    for (const Diagnostic& warning : warnings) {
      log("callers cannot use this key's tokens: " + to_string(warning));
    }
    listener_.emplace(options_.listen, options_.shared_port_socket,
                      [this](Listener::Arrival arrival) { start(std::move(arrival)); });
  }

  ~Impl() {
    listener_.reset();
    stop_.request_stop();
    for (Visit& visit : visits_) {
      if (visit.thread.joinable()) visit.thread.join();
    }
  }

  Endpoint endpoint() const { return listener_->endpoint(); }

 private:
  static constexpr std::size_t kMostTextsKept = 4096;

  struct Visit {
    std::string host;  // empty until it is let in
    bool is_over = false;
    std::jthread thread;
  };

  void start(Listener::Arrival arrival) try {
    const std::lock_guard lock(mutex_);
    visits_.remove_if([](const Visit& visit) { return visit.is_over || !visit.thread.joinable(); });
    if (visits_.size() >= options_.connections) {
      throw Error(fmt::format("{} are open already", options_.connections));
    }
    Visit& visit = visits_.emplace_back();
    visit.thread = std::jthread([this, &visit, arrival = std::move(arrival)] {
      serve(arrival, visit);
      const std::lock_guard done(mutex_);
      visit.is_over = true;
    });
  } catch (const std::exception& error) {
    log(fmt::format("refused a connection: {}", error.what()));
  }

  void let_in(Visit& visit, const std::string& host) {
    const std::lock_guard lock(mutex_);
    const auto open = std::ranges::count_if(
        visits_, [&](const Visit& other) { return other.host == host && !other.is_over; });
    if (static_cast<std::size_t>(open) >= options_.connections_per_host) {
      throw Error(fmt::format("it has {} connections open already", open));
    }
    visit.host = host;
  }

  void serve(const Listener::Arrival& arrival, Visit& visit) {
    std::string failure = "lost a connection";
    try {
      auto transport = arrival({options_.patience, fresh_deadline(), stop_.get_token()});
      const std::string host = transport->peer_ip();
      failure = "refused " + host;
      let_in(visit, host);
      auto channel = std::make_unique<Channel>(std::move(transport), host);
      const Admitted admitted = admit(*channel, {options_, sessions_, [this] { return keys(); },
                                                 random_bytes, std::time(nullptr)});

      failure = fmt::format("command {} from {} failed", admitted.command.number,
                            shown(admitted.peer.user));
      channel->limit_messages(kLargestRequest);
      channel->transport().set_deadline(fresh_deadline());
      Connection connection(std::move(channel), expressions_, &vocabulary_);
      admitted.command.handle(admitted.peer, connection);
      connection.flush();
    } catch (const std::exception& error) {
      if (!stop_.stop_requested()) log(fmt::format("{}: {}", failure, error.what()));
    }
  }

  // Read for each new session, so that a key that is added or withdrawn counts at once.
  SigningKeys keys() const {
    Warnings told_at_start;
    return read_signing_keys(options_.settings, config::system_host(), told_at_start);
  }

  Deadline fresh_deadline() const { return Deadline::clock::now() + options_.patience; }

  void log(const std::string& line) const {
    if (options_.log) options_.log(line);
  }

  ServerOptions options_;
  Sessions sessions_;
  Vocabulary vocabulary_;
  std::shared_ptr<classad::io::ExpressionCache> expressions_ =
      std::make_shared<classad::io::ExpressionCache>(kMostTextsKept);
  std::stop_source stop_;
  std::mutex mutex_;  // guards the visits
  std::list<Visit> visits_;
  std::optional<Listener> listener_;
};

Server::Server(ServerOptions options) : impl_(std::make_unique<Impl>(std::move(options))) {}

Server::~Server() = default;

Endpoint Server::endpoint() const { return impl_->endpoint(); }

}  // namespace parley::wire
