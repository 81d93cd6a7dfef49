#include "collector/live/reasons.h"

#include <algorithm>

namespace parley::live {

Reasons::Reasons(negotiator::Plan& plan, const negotiator::Index& index)
    : plan_{.cycle = {.time = plan.cycle.time,
                      .groups = plan.cycle.groups,
                      .submitters = plan.cycle.submitters,
                      .limits = plan.cycle.limits},
            .waiting = std::exchange(plan.waiting, {}),
            .holds = plan.holds} {
  entries_.reserve(plan.work.idle_jobs);
  for (std::size_t i = 0; i < plan_.waiting.size(); ++i) {
    negotiator::Waiting& waiting = plan_.waiting[i];
    counts_[waiting.reason] += waiting.jobs.size();
    for (const std::size_t place : std::exchange(waiting.jobs, {})) {
      const negotiator::JobId& id = index.job(place).id;
      entries_.push_back({{id.cluster, id.proc}, i});
    }
  }
  // A merge sort gains most from runs that are in order.
  std::ranges::stable_sort(entries_, {}, &Entry::job);
}

const negotiator::Waiting* Reasons::of(JobKey job) const {
  const auto entry = std::ranges::lower_bound(entries_, job, {}, &Entry::job);
  return entry != entries_.end() && entry->job == job ? &plan_.waiting[entry->waiting] : nullptr;
}

}  // namespace parley::live
