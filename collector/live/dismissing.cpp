#include <algorithm>

#include <fmt/core.h>

#include "collector/live/claiming.h"
#include "collector/live/lifecycle.h"
#include "collector/live/placing.h"
#include "collector/live/pool.h"

namespace parley::live {
namespace {

// How many more jobs of each cluster may be told to leave.
class DisruptionBudgets {
 public:
  DisruptionBudgets(const Queue& queue, const Slots& slots, const Settings& settings,
                    std::int64_t now)
      : queue_(queue), slots_(slots), settings_(settings), now_(now) {}

  // If the job may leave, it is counted as leaving.
  bool take(JobKey job, bool regardless) {
    const auto budget = wishes_of(queue_.at(job).ad, settings_, now_).disruption_budget;
    if (!budget) return true;
    const auto [leaving, added] = leaving_.try_emplace(job.cluster);
    if (added) {
      leaving->second =
          std::ranges::count_if(claims_of(*queue_.find(job.cluster), slots_), &Claim::stopping);
    }
    if (!regardless && leaving->second >= *budget) return false;
    ++leaving->second;
    return true;
  }

 private:
  const Queue& queue_;
  const Slots& slots_;
  const Settings& settings_;
  std::int64_t now_;
  std::map<std::int64_t, std::int64_t> leaving_;
};

}  // namespace

void Pool::dismiss(std::vector<negotiator::Dismissal>& dismissals, accountant::EvictionRule rule,
                   ClaimId last_claim, std::int64_t now) {
  Lifecycle steps(queue_, settings_, now);
  std::erase_if(dismissals, [&](const negotiator::Dismissal& one) {
    const Job* job = queue_.find(parse_job_id(one.job).value());
    const SharedClaim claim = job != nullptr ? slots_.find_claim(job->claim) : nullptr;
    if (!claim || claim->id > last_claim || claim->stopping()) return true;
    if (slots_.find(claim->machine)->retainted) return true;
    steps.dismiss(claim, rule, one.cause);
    return false;
  });
  commit(steps.change(), now);
}

void Pool::advance_drains(std::int64_t now) {
  const auto drains = [](const auto& entry) { return entry.second.drain.has_value(); };
  if (std::ranges::none_of(slots_.marks(), drains)) return;
  Lifecycle steps(queue_, settings_, now);
  DisruptionBudgets budgets(queue_, slots_, settings_, now);
  const auto evicts = [&](const Marks& marks, const Claim& claim) {
    if (!marks.drain || claim.id > marks.drain->last_claim || claim.stopping()) return false;
    const bool overdue = marks.drain->deadline && now >= *marks.drain->deadline;
    return (overdue || !marks.drain->lets_finish) && !is_daemon_job(queue_.at(claim.job).ad) &&
           budgets.take(claim.job, overdue);
  };
  for (const auto& [name, slot] : slots_.all()) {
    if (slot.claims.empty()) continue;
    const std::vector<const Marks*> all_marks = slots_.marks_on(slot);
    for (const SharedClaim& claim : slot.claims) {
      for (const Marks* marks : all_marks) {
        if (!evicts(*marks, *claim)) continue;
        steps.dismiss(claim, accountant::EvictionRule::drain,
                      fmt::format("{} is being drained{}{}", marks->name,
                                  marks->reason.empty() ? "" : ": ", marks->reason));
        break;
      }
    }
  }
  commit(steps.change(), now);
}

}  // namespace parley::live
