#include "tools/simulator/promises.h"

#include <algorithm>
#include <utility>

namespace parley::simulator {
namespace {

// Sums an entitlement over time.
struct Account {
  double entitled = 0;
  double wanted = 0;
  std::size_t jobs = 0;
  std::int64_t time = 0;
  Promise total;

  void advance(std::int64_t now) {
    const auto elapsed = static_cast<double>(now - std::exchange(time, now));
    total.promised += entitled * elapsed;
    total.due += std::min(entitled, wanted) * elapsed;
  }
  void change(std::int64_t now, double weight, bool comes) {
    advance(now);
    jobs = comes ? jobs + 1 : jobs - 1;
    wanted = jobs == 0 ? 0 : wanted + (comes ? weight : -weight);
  }
};

class PromiseKeeper {
 public:
  PromiseKeeper(const Outcome& outcome, const config::Policy& policy)
      : outcome_(outcome),
        policy_(policy),
        groups_(outcome.groups.size()),
        submitters_(outcome.submitters.size()),
        active_(outcome.groups.size()) {
    for (std::size_t id = 0; id < groups_.size(); ++id) {
      groups_[id] = {.entitled = outcome.groups[id].quota, .time = outcome.start};
    }
  }

  void change(const Run& run, bool comes) {
    const std::int64_t now = comes ? run.queued : run.end;
    const SubmitterNumber submitter = outcome_.jobs[run.job].submitter;
    const config::GroupId own = outcome_.submitters[submitter].group;
    for (config::GroupId id = own;; id = policy_.groups[id].parent) {
      groups_[id].change(now, run.weight, comes);
      if (id == config::kRootGroup) break;
    }
    submitters_[submitter].change(now, run.weight, comes);
    if (submitters_[submitter].jobs != (comes ? 1 : 0)) return;
    if (comes) {
      active_[own].push_back(submitter);
    } else {
      std::erase(active_[own], submitter);
      submitters_[submitter].entitled = 0;
    }
    divide(own, now);
  }

  Promises finish() {
    for (Account& group : groups_) group.advance(outcome_.end);
    const auto totals = [](const std::vector<Account>& accounts) {
      std::vector<Promise> promised(accounts.size());
      std::ranges::transform(accounts, promised.begin(), &Account::total);
      return promised;
    };
    return {totals(groups_), totals(submitters_)};
  }

 private:
  void divide(config::GroupId group, std::int64_t now) {
    double parts = 0;
    for (const SubmitterNumber one : active_[group]) parts += 1 / outcome_.submitters[one].factor;
    for (const SubmitterNumber one : active_[group]) {
      submitters_[one].advance(now);
      submitters_[one].entitled =
          outcome_.groups[group].own_quota / (outcome_.submitters[one].factor * parts);
    }
  }

  const Outcome& outcome_;
  const config::Policy& policy_;
  std::vector<Account> groups_;
  std::vector<Account> submitters_;
  std::vector<std::vector<SubmitterNumber>> active_;  // by group
};

}  // namespace

Promises promises_of(const Outcome& outcome, const config::Policy& policy) {
  std::vector<std::pair<std::int64_t, const Run*>> arrivals;
  arrivals.reserve(outcome.runs.size());
  for (const Run& run : outcome.runs) arrivals.emplace_back(run.queued, &run);
  std::ranges::sort(arrivals);

  PromiseKeeper keeper(outcome, policy);
  auto arrival = arrivals.begin();
  for (const Run& ending : outcome.runs) {
    for (; arrival != arrivals.end() && arrival->first <= ending.end; ++arrival) {
      keeper.change(*arrival->second, true);
    }
    keeper.change(ending, false);
  }
  return keeper.finish();
}

}  // namespace parley::simulator
