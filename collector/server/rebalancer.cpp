#include "collector/server/rebalancer.h"

#include <fmt/core.h>

#include "collector/server/log.h"
#include "collector/server/waiters.h"

namespace parley::server {

Rebalancer::Rebalancer(live::Pool& pool, http::Server& server, const Cycles& cycles,
                       std::function<void()> ended)
    : pool_(pool),
      cycles_(cycles),
      ended_(std::move(ended)),
      last_pass_(unix_now()),
      thread_(server) {}

void Rebalancer::run(const negotiator::RebalanceOptions& options, bool dry_run, Done done) {
  struct Pass {
    std::optional<live::Survey> survey;
    negotiator::Rebalancing result;
  };
  const auto pass = std::make_shared<Pass>();
  const auto prepare = [this, pass, options] {
    pass->survey.emplace(pool_, cycles_.reasons()->given().commitments, unix_now());
    return [pass, options] { pass->result = pass->survey->rebalance(options); };
  };
  thread_.add(prepare, [this, pass, dry_run, done = std::move(done)](std::exception_ptr fault) {
    try {
      if (!fault && !dry_run) {
        pool_.dismiss(pass->result.dismissals, accountant::EvictionRule::rebalance,
                      pass->survey->last_claim(), unix_now());
      }
    } catch (const Error&) {
      fault = std::current_exception();
    }
    done(pass->result, fault);
    ended_();
  });
}

void Rebalancer::tick(std::int64_t now) {
  const live::Settings& settings = pool_.settings();
  if (settings.rebalance_interval == 0 || thread_.busy()) return;
  if (std::abs(now - last_pass_) < settings.rebalance_interval) return;
  last_pass_ = now;
  run(settings.rebalance, false, [](const auto& /*result*/, const std::exception_ptr& fault) {
    try {
      if (fault) std::rethrow_exception(fault);
    } catch (const std::exception& failure) {
      log_warning(fmt::format("a rebalancing failed: {}", failure.what()));
    }
  });
}

}  // namespace parley::server
