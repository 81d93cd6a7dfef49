#include "collector/server/service.h"

#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "collector/server/hosting.h"
#include "collector/server/live_routes.h"
#include "collector/server/log.h"
#include "collector/server/own_pool.h"
#include "config/check/check.h"

namespace parley::server {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kTick{1};
constexpr std::int64_t kLatestTick = 2;  // seconds; any more, and the server stood still

bool suggests_access_list(const config::Finding& finding) {
  return finding.remedy.find(" POOL_USERS") != std::string::npos ||
         finding.remedy.find(" GROUP_USERS_") != std::string::npos;
}

// Throws Error for one that would leave the pool or a group open to all.
void warn_of_misspelt_knobs(const config::Configuration& configuration, Warnings& warnings) {
  const config::KnobConsumer server{live::read_settings};
  const auto no_pool = [](const auto&, auto&) { return std::optional<config::PoolFigures>(); };
  for (const config::Finding& found : check_configuration(configuration, {&server, 1}, no_pool)) {
    if (found.kind != "misspelt" || found.severity != config::Severity::error) continue;
    const std::string message = fmt::format("{}; {}", found.message, found.remedy);
    if (suggests_access_list(found)) throw Error(found.where, message);
    warnings.push_back({found.where, message});
  }
}

live::Settings settings_from(const std::string& file, Warnings& warnings) {
  const auto configuration = config::Configuration::from_file(file, warnings);
  live::Settings settings = live::read_settings(configuration, warnings);
  warn_of_misspelt_knobs(configuration, warnings);
  log_warnings(warnings);
  return settings;
}

}  // namespace

class Service::Parts {
 public:
  Parts(const Options& options, live::Settings settings)
      : config_(options.config),
        socket_(fs::path(options.folder) / http::kSocketName),
        store_(ledger_in(options.folder)),
        pool_(store_, std::move(settings), unix_now()),
        request_megabytes_(pool_.settings().most_request_megabytes),
        http_(http_options(options, pool_.settings(), routes_),
              [this](const http::Request& request, const http::Reply& reply) {
                routes_.handle(request, reply);
                react();
              }),
        waiters_(pool_, http_),
        cycles_(pool_, http_, [this] { react(); }),
        rebalancer_(pool_, http_, cycles_, [this] { react(); }),
        served_(pool_, store_.path(), cycles_, waiters_, [this] { return reload(); }),
        routes_(served_, store_, http_),
        live_routes_(routes_, pool_, http_, waiters_, cycles_, rebalancer_) {}

  const std::string& socket() const { return socket_; }

  void run(const std::function<void()>& asked_to_stop) {
    handle_signals(http_, asked_to_stop, [this] {
      attempt([this] { reload(); });
      react();
    });
    log_info(
        fmt::format("serving on {}, with {} job(s) in the queue", socket_, pool_.queue().size()));
    if (const auto address = http_.tls_address()) log_info("listening on " + to_url(*address));
    log_info("'parley dashboard' shows this pool to a browser");
    last_tick_ = unix_now();
    tick();
    http_.run();
    attempt([this] { pool_.store_figures(unix_now()); });
    log_info("stopped");
  }

  void stop() {
    http_.post([this] {
      waiters_.answer_all();
      http_.stop();
    });
  }

 private:
  void react() {
    const live::News news = pool_.take_news();
    cycles_.consider();
    waiters_.wake(news);
    for (const std::string& event : news.events) log_info(event);
  }

  void tick() {
    attempt([this] {
      follow_system_clock([this](std::int64_t seconds) {
        pool_.follow_clock(seconds, unix_now() + seconds);
        last_tick_ += seconds;
      });
    });
    const std::int64_t now = unix_now();
    const std::int64_t gap = now - std::exchange(last_tick_, now);
    if (gap > kLatestTick) pool_.excuse(gap);
    attempt([&] { pool_.expire(now); });
    attempt([&] { pool_.checkpoint(now); });
    rebalancer_.tick(now);
    react();
    http_.after(kTick, [this] { tick(); });
  }

  Warnings reload() {
    Warnings warnings;
    try {
      pool_.reconfigure(settings_from(config_, warnings), unix_now());
    } catch (const Error& error) {
      refuse_reload(error);
    }
    if (pool_.settings().most_request_megabytes != request_megabytes_) {
      warnings.push_back(
          {{config_}, "MAX_REQUEST_MEGABYTES changes only when the server restarts"});
    }
    if (config_.empty()) warnings.push_back({{}, "the server was started without --config"});
    log_info("reloaded the configuration");
    return warnings;
  }

  std::string config_;
  std::string socket_;
  live::Store store_;
  live::Pool pool_;
  std::int64_t request_megabytes_;
  http::Server http_;
  Waiters waiters_;
  Cycles cycles_;
  Rebalancer rebalancer_;
  OwnPool served_;
  Routes routes_;
  LiveRoutes live_routes_;
  std::int64_t last_tick_ = 0;
};

Service::Service(const Options& options) {
  Warnings warnings;
  parts_ = std::make_unique<Parts>(options, settings_from(options.config, warnings));
}

Service::~Service() = default;

const std::string& Service::socket() const { return parts_->socket(); }
void Service::run(const std::function<void()>& asked_to_stop) { parts_->run(asked_to_stop); }
void Service::stop() { parts_->stop(); }

}  // namespace parley::server
