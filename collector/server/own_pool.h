#pragma once

#include "collector/server/cycles.h"
#include "collector/server/served_pool.h"
#include "collector/server/waiters.h"

namespace parley::server {

// A live pool, whose queue and machines are this server's.
class OwnPool final : public ServedPool {
 public:
  OwnPool(live::Pool& pool, std::string ledger, Cycles& cycles, Waiters& waiters,
          std::function<Warnings()> reload)
      : pool_(pool),
        ledger_(std::move(ledger)),
        cycles_(cycles),
        waiters_(waiters),
        reload_(std::move(reload)) {}

  const live::Settings& settings() const override { return pool_.settings(); }
  Warnings reload() override { return reload_(); }

  accountant::Accounts accounts(std::int64_t now) const override { return pool_.accounts(now); }
  void set_terms(const std::string& submitter, const live::Terms& terms,
                 std::int64_t now) override {
    pool_.set_terms(submitter, terms, now);
  }

  std::int64_t size() const override {
    return pool_.queue().size() + std::ssize(pool_.slots().all());
  }
  std::function<Figures()> census(std::int64_t now) const override;

  void when_explained(std::function<void()> then) override {
    cycles_.when_explained(std::move(then));
  }
  std::function<std::string()> inquire(negotiator::why::Question question) const override;

  void answer_waiting_requests() override { waiters_.answer_all(); }

 private:
  live::Pool& pool_;
  std::string ledger_;
  Cycles& cycles_;
  Waiters& waiters_;
  std::function<Warnings()> reload_;
};

}  // namespace parley::server
