#include "collector/live/queue.h"

#include <algorithm>
#include <utility>

#include "collector/live/ads.h"

namespace parley::live {

const Cluster* Queue::find(std::int64_t cluster) const {
  const auto found = clusters_.find(cluster);
  return found == clusters_.end() ? nullptr : &found->second;
}

const Job* Queue::find(JobKey key) const {
  const Cluster* cluster = find(key.cluster);
  if (cluster == nullptr) return nullptr;
  const auto found = cluster->jobs.find(key.proc);
  return found == cluster->jobs.end() ? nullptr : &found->second;
}

void Queue::apply(Change& change) {
  for (const ClusterRecord& one : change.clusters) clusters_[one.status.cluster] = {one.status};
  for (const auto& [id, size] : change.sizes) clusters_.at(id).status.jobs = size;
  for (JobRecord& record : change.jobs) {
    const auto [entry, added] = clusters_.at(record.key.cluster).jobs.try_emplace(record.key.proc);
    Job& job = entry->second;
    if (!added) count(record.key, job, -1);
    job.ad = std::move(record.ad);
    job.status = static_cast<JobStatus>(integer_in(job.ad, names().job_status));
    count(record.key, job, 1);
  }
  for (const SharedClaim& claim : change.claims) set_claim(claim->job, claim->id);
  for (const EndedClaim& ended : change.ended) set_claim(ended.claim->job, 0);
  for (const Departure& departure : change.departures) depart(departure);
}

void Queue::touch(std::int64_t cluster) {
  const Cluster* found = find(cluster);
  if (found == nullptr) return;
  for (const auto& [proc, job] : found->jobs) {
    if (job.wants_slot()) changed_.insert({cluster, proc});
  }
}

std::vector<JobKey> Queue::take_changed_jobs() {
  const auto changed = std::exchange(changed_, {});
  std::vector<JobKey> keys(changed.begin(), changed.end());
  std::sort(keys.begin(), keys.end());
  return keys;
}

void Queue::count(JobKey key, const Job& job, int times) {
  protocol::ClusterStatus& status = clusters_.at(key.cluster).status;
  (job.status == JobStatus::idle   ? status.idle
   : job.status == JobStatus::held ? status.held
                                   : status.running) += times;
  size_ += times;
  changed_clusters_.insert(key.cluster);
  if (job.wants_slot()) status.unmatched += times;
  if (job.wants_slot() || job.claim != 0) changed_.insert(key);
}

void Queue::set_claim(JobKey key, ClaimId claim) {
  Job& job = clusters_.at(key.cluster).jobs.at(key.proc);
  count(key, job, -1);
  job.claim = claim;
  count(key, job, 1);
}

void Queue::depart(const Departure& departure) {
  const JobKey key = departure.job.key;
  count(key, at(key), -1);
  Cluster& cluster = clusters_.at(key.cluster);
  ++(departure.summary.status == "removed" ? cluster.status.removed
     : departure.summary.exit_code == 0    ? cluster.status.succeeded
                                           : cluster.status.failed);
  cluster.jobs.erase(key.proc);
  if (cluster.jobs.empty()) clusters_.erase(key.cluster);
}

}  // namespace parley::live
