#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "collector/htcondor/seat/inheritance.h"
#include "collector/live/store.h"
#include "negotiator/plan.h"
#include "negotiator/reservations/holds.h"

namespace parley::seat {

// When a submitter or group first and last held anything; 0 for never. condor_userprio shows only
// those who have lately.
struct Dates {
  std::int64_t first_used = 0;
  std::int64_t last_used = 0;

  bool operator==(const Dates&) const = default;
};
using DatesByName = std::map<std::string, Dates, std::less<>>;

using SharedPolicy = std::shared_ptr<const config::Policy>;

// The books at one moment.
struct Balance {
  accountant::Accounts accounts;
  DatesByName dates;
  SharedPolicy policy;

  std::int64_t time() const { return accounts.cycle ? accounts.cycle->time : 0; }
};

// A seat's priorities and usage. Every change is on disk when its call returns, and one that throws
// has changed nothing. Thread-safe.
class Books {
 public:
  // Throws Error if the ledger has a live pool's queue. The store must outlive this.
  Books(live::Store& store, SharedPolicy policy);

  Balance balance(std::int64_t now) const;
  accountant::Standings standings(std::int64_t now) const;
  reservations::HoldAccount holds(std::int64_t now) const;

  void set_policy(SharedPolicy policy, std::int64_t now);
  // The clock jumps by this much, which is charged to nobody.
  void skip(std::int64_t seconds);
  // At a start. If the clock has been set back since the last run, charging goes on from `now`.
  void resume(std::int64_t now);

  // Whether another negotiator has gone on from priorities older than Parley's own, as when
  // condor_master starts it again. Then it warns, and they should not be inherited.
  bool rule_out(const Inheritance& inheritance, Warnings& warnings);
  // Takes over priorities, unless the books have newer ones. Returns whether it did.
  bool inherit(const Inheritance& inheritance, std::int64_t now, Warnings& warnings);

  // What another negotiator's pool was seen to hold.
  void observe(const accountant::Cycle& shares);
  // A cycle of Parley's own, with its matches and holds. From now on, older priorities are not
  // inherited.
  void record(const negotiator::Plan& plan);

  void set_terms(const std::string& submitter, const live::Terms& terms, std::int64_t now);
  using Amendment = std::function<void(accountant::SubmitterStanding&, Dates&)>;
  void amend(const std::string& submitter, const Amendment& amendment, std::int64_t now);
  // Accumulated usage starts again from nothing. An empty name means everyone's, and the groups'.
  void reset_usage(const std::string& submitter, std::int64_t now);
  void forget(const std::string& submitter, std::int64_t now);

 private:
  struct Contents {
    live::Usage usage;
    DatesByName dates;
    reservations::HoldAccount holds;
    std::int64_t stale_through = 0;  // Priorities of this time or before are not inherited.
    bool acted_last = false;         // The last cycle, at that time, was Parley's own.
  };

  double charged_by_last_cycle(std::string_view submitter) const;
  void end_own_turn(std::int64_t their_time);
  void settle(Contents& contents, const accountant::Cycle& cycle) const;
  // Applies `edit` to a copy that is advanced to `now`, and stores that.
  void change(std::int64_t now, const std::function<void(Contents&)>& edit,
              const std::vector<accountant::Match>& matches = {});

  mutable std::mutex mutex_;
  live::Store& store_;
  SharedPolicy policy_;
  Contents contents_;
  std::int64_t inherited_time_ = 0;
};

}  // namespace parley::seat
