#include "collector/htcondor/seat/daemon.h"

#include <filesystem>

#include <fmt/core.h>

#include "collector/htcondor/seat/command_port.h"
#include "collector/htcondor/seat/seat_pool.h"
#include "collector/server/clock.h"
#include "collector/server/hosting.h"
#include "collector/server/log.h"

namespace parley::seat {
namespace {

// Callers on loopback may read priorities and bring a cycle forward.
constexpr std::string_view kWithoutConfiguration = "ALLOW_ADVERTISE_SCHEDD = 127.0.0.0/8, [::1]";

Steward::SharedSettings settings_from(const std::string& file, Warnings& warnings) {
  using config::Configuration;
  auto settings = std::make_shared<const Settings>(
      read_settings(file.empty() ? Configuration::from_text(kWithoutConfiguration, warnings)
                                 : Configuration::from_file(file, warnings),
                    warnings));
  if (file.empty()) {
    warnings.push_back({{},
                        "no HTCondor configuration was found, so there are no groups and "
                        "no administrators, and only this host is heard; name it with --config"});
  }
  server::log_warnings(warnings);
  return settings;
}

Mode mode_of(const Options& options) {
  return options.dry_run ? Mode::shadow : options.force ? Mode::forced : Mode::alone;
}

}  // namespace

class Daemon::Parts {
 public:
  Parts(const Options& options, const Steward::SharedSettings& settings)
      : options_(options),
        client_(settings->security, wire::read_tokens(options.token_file)),
        store_(server::ledger_in(options.server.folder)),
        books_(store_, {settings, &settings->server.policy}),
        steward_(mode_of(options), options.collector, settings, client_, books_, stop_.get_token()),
        pacer_(settings->cadence),
        served_({mode_of(options), options.collector, books_, steward_, pacer_,
                 Errands(client_, wire::parse_address(options.collector),
                         {.patience = kPatienceOfAskers, .stop = stop_.get_token()}),
                 std::bind_front(settings_from, options.server.config)}),
        http_(http_options(options.server, settings->server, routes_),
              [this](const http::Request& request, const http::Reply& reply) {
                routes_.handle(request, reply);
              }),
        routes_(served_, store_, http_) {
    books_.resume(server::unix_now());
    served_.add_routes(routes_);
    if (!options.dry_run) port_.emplace(options, steward_, negotiator_commands(books_, hooks()));
    const std::string ledger = std::filesystem::weakly_canonical(store_.path());
    steward_.look_around({settings->host, port_ ? port_->address() : "",
                          server::sha256(ledger).substr(0, 16), server::unix_now()});
  }

  void run() {
    server::handle_signals(
        http_, [this] { http_.stop(); }, [this] { reload(); });
    log_start();
    pacer_.start([this] { return steward_.run_cycle(); });
    http_.run();
    stop_.request_stop();
    pacer_.stop();
    steward_.leave();
    server::log_info("stopped");
  }

 private:
  static constexpr std::chrono::seconds kPatienceOfAskers{10};

  CommandHooks hooks() {
    const auto holdings = [this] {
      const SharedSighting last = steward_.outlook().last;
      return last ? holdings_of(*last) : std::vector<Holding>();
    };
    return {.holdings = holdings,
            .negotiator_ad = [this] { return steward_.own_ad(); },
            .reschedule = [this] { pacer_.ask(); },
            .reload = [this] { http_.post([this] { reload(); }); }};
  }

  void reload() {
    server::attempt([this] { served_.reload(); });
  }

  void log_start() const {
    using server::log_info;
    const std::filesystem::path folder = options_.server.folder;
    log_info("serving on " + (folder / http::kSocketName).string());
    if (const auto address = http_.tls_address()) log_info("listening on " + to_url(*address));
    if (!options_.server.config.empty()) log_info("configured by " + options_.server.config);
    log_info(port_
                 ? "taking HTCondor's commands at " + port_->address()
                 : fmt::format("in the shadow of {}, handing out nothing; 'parley shadow' compares",
                               options_.collector));
  }

  Options options_;
  std::stop_source stop_;
  wire::Client client_;
  live::Store store_;
  Books books_;
  Steward steward_;
  Pacer pacer_;
  SeatPool served_;
  http::Server http_;
  server::Routes routes_;
  std::optional<CommandPort> port_;
};

Daemon::Daemon(const Options& options) {
  Warnings warnings;
  parts_ = std::make_unique<Parts>(options, settings_from(options.server.config, warnings));
}

Daemon::~Daemon() = default;

void Daemon::run() { parts_->run(); }

}  // namespace parley::seat
