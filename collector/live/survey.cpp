#include "collector/live/survey.h"

#include <algorithm>

#include "collector/live/placing.h"

namespace parley::live {

Survey::Survey(const Pool& pool, negotiator::Commitments commitments, std::int64_t now)
    : schedd_(pool.settings().schedd),
      policy_(pool.settings().policy),
      commitments_(std::move(commitments)),
      now_(now) {
  std::set<std::int64_t> running;
  slots_.reserve(pool.slots().all().size());
  for (const auto& [name, slot] : pool.slots().all()) {
    slots_.push_back(slot);
    for (const SharedClaim& claim : slot.claims) {
      if (auto ad = negotiated_ad(pool.queue().at(claim->job), pool.slots(), policy_)) {
        jobs_.push_back({claim->job, std::move(*ad)});
      }
      last_claim_ = std::max(last_claim_, claim->id);
      running.insert(claim->job.cluster);
    }
  }
  // One waiting job is enough to show that its cluster has not settled.
  for (const std::int64_t id : running) {
    const Cluster& cluster = *pool.queue().find(id);
    if (cluster.status.unmatched == 0) continue;
    const auto first =
        std::ranges::find_if(cluster.jobs, [](const auto& one) { return one.second.wants_slot(); });
    jobs_.push_back({{id, first->first}, first->second.ad});
  }
}

negotiator::Rebalancing Survey::rebalance(const negotiator::RebalanceOptions& options) const {
  classad::Evaluator evaluator(now_);
  std::vector<negotiator::Machine> machines;
  for (const SlotView& slot : slots_) add_machines(slot, policy_, evaluator, machines);
  std::vector<negotiator::Job> jobs;
  jobs.reserve(jobs_.size());
  for (const auto& [key, ad] : jobs_) jobs.push_back({{key.cluster, key.proc, schedd_}, ad});
  return negotiator::rebalance({machines, jobs, commitments_}, policy_, now_, options);
}

}  // namespace parley::live
