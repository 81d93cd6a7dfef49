#pragma once

#include "collector/htcondor/seat/steward.h"
#include "collector/server/routes.h"

namespace parley::seat {

// An HTCondor pool as the server's routes see it: the books, and what the last cycle found.
class SeatPool final : public server::ServedPool {
 public:
  struct Parts {
    Mode mode;
    std::string collector;
    Books& books;
    Steward& steward;
    Pacer& pacer;
    Errands errands;                                         // for questions about a job
    std::function<Steward::SharedSettings(Warnings&)> read;  // the configuration, anew
  };

  explicit SeatPool(Parts parts)
      : parts_(std::move(parts)), settings_(parts_.steward.settings()->server) {}

  // Adds the routes that only a seat has, and refusals of those that only a live pool has.
  void add_routes(server::Routes& routes);

  const live::Settings& settings() const override { return settings_; }
  Warnings reload() override;
  accountant::Accounts accounts(std::int64_t now) const override;
  void set_terms(const std::string& submitter, const live::Terms& terms, std::int64_t now) override;
  std::int64_t size() const override;
  std::function<server::Figures()> census(std::int64_t now) const override;
  // A question starts no cycle.
  void when_explained(std::function<void()> then) override { then(); }
  std::function<std::string()> inquire(negotiator::why::Question question) const override;

 private:
  void report_shadow(const server::Call& call) const;
  void report_holds(const server::Call& call) const;

  Parts parts_;
  live::Settings settings_;
};

}  // namespace parley::seat
