#include "negotiator/pool/running_jobs.h"

#include <algorithm>
#include <utility>

#include "negotiator/pool/ad_cursor.h"

namespace parley::negotiator {

void RunningJobs::add(RunningJob job) {
  const std::size_t place = job.queued.place;
  if (place >= index_at_.size()) index_at_.resize(2 * place + 1, kNone);
  index_at_[place] = static_cast<std::uint32_t>(jobs_.size());
  if (job.max_runtime) timed_.emplace(text_of(job.remote_host), place);
  if (job.queued.terms != nullptr) ++with_terms_;
  jobs_.push_back(std::move(job));
}

void RunningJobs::forget(std::size_t place) {
  if (place >= index_at_.size() || index_at_[place] == kNone) return;
  RunningJob& job = jobs_[index_at_[place]];
  if (job.max_runtime) {
    const auto [first, last] = timed_.equal_range(std::string(text_of(job.remote_host)));
    timed_.erase(
        std::find_if(first, last, [&](const auto& entry) { return entry.second == place; }));
  }
  if (job.queued.terms != nullptr) --with_terms_;
  index_at_[jobs_.back().queued.place] = index_at_[place];
  index_at_[place] = kNone;
  std::swap(job, jobs_.back());
  jobs_.pop_back();
}

const RunningJob* RunningJobs::timed_job_in(const std::string& slot) const {
  if (timed_.empty()) return nullptr;
  const auto [first, last] = timed_.equal_range(slot);
  return std::distance(first, last) == 1 ? &jobs_[index_at_[first->second]] : nullptr;
}

}  // namespace parley::negotiator
