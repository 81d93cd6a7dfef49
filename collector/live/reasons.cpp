#include "collector/live/reasons.h"

#include <algorithm>
#include <utility>

#include "collector/live/ads.h"

namespace parley::live {

Reasons::Reasons(negotiator::Plan& plan, const negotiator::Index& index, Given given)
    : given_(std::move(given)),
      plan_{.cycle = {.time = plan.cycle.time,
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

const negotiator::Waiting* Reasons::of(const classad::Ad& job) const {
  const bool idle = integer_in(job, names().job_status) == static_cast<int>(JobStatus::idle);
  if (!idle || defines(job, names().remote_host)) return nullptr;
  return of(JobKey{integer_in(job, names().cluster_id), integer_in(job, names().proc_id)});
}

}  // namespace parley::live
