#include <algorithm>

#include <fmt/core.h>

#include "collector/live/ads.h"
#include "collector/live/lifecycle.h"
#include "collector/live/placing.h"
#include "collector/live/pool.h"

namespace parley::live {

// Only the members of one match wait for each other.
bool Pool::waits_for_gang(const Claim& claim, std::int64_t now) const {
  if (shaken_gangs_.contains(claim.job.cluster)) return true;
  if (slots_.evicted().empty() || gang_size_of(queue_.at(claim.job).ad, now) == 1) return false;
  return std::ranges::any_of(slots_.evicted(), [&](const auto& entry) {
    const SharedClaim taker = slots_.find_claim(entry.second->evicted_by);
    return taker && taker->job.cluster == claim.job.cluster && taker->matched == claim.matched;
  });
}

// Call it before the change is applied.
void Pool::watch_gangs(const Change& change) {
  const auto note = [&](const Claim& claim) {
    const Job* job = queue_.find(claim.job);
    if (claim.started || job == nullptr) return;
    const std::int64_t size = gang_size_of(job->ad, claim.matched);
    if (size > 1) shaken_gangs_[claim.job.cluster] = size;
  };
  for (const EndedClaim& ended : change.ended) note(*ended.claim);
  for (const SharedClaim& claim : change.claims) {
    if (claim->withdrawn) note(*claim);
  }
  for (const Departure& departure : change.departures) {
    const JobRecord& job = departure.job;
    const std::int64_t size = gang_size_of(job.ad, departure.summary.time);
    const auto left =
        std::ssize(queue_.find(job.key.cluster)->jobs) - std::ssize(change.departures);
    if (size > 1 && left < size) shrunk_gangs_.insert(job.key.cluster);
  }
}

// The negotiator knows nothing of members that have completed.
void Pool::lower_gang_size(JobRecord& job, std::int64_t now) const {
  const std::int64_t size = gang_size_of(job.ad, now);
  if (size == 1) return;
  const std::int64_t needed = members_needed(queue_, job.key, now);
  if (needed < size) job.ad.set(names().gang_size, integer(needed));
}

// Once a member has started the gang goes on, and the one that is missing follows when it can.
void Pool::release_broken_gangs(std::int64_t now) {
  Lifecycle steps(queue_, settings_, now);
  for (const auto& [id, size] : shaken_gangs_) {
    const Cluster* cluster = queue_.find(id);
    if (cluster == nullptr) continue;
    std::vector<SharedClaim> members = claims_of(*cluster, slots_);
    std::erase_if(members, [](const SharedClaim& one) { return one->stopping(); });
    const bool has_begun = cluster->status.succeeded + cluster->status.failed > 0 ||
                           std::ranges::any_of(members, [](const SharedClaim& one) {
                             return one->started.has_value();
                           });
    for (const SharedClaim& member : members) {
      news_.workers.insert(member->machine);
      if (has_begun || std::ssize(members) >= size) continue;
      steps.requeue(member, fmt::format("its gang of {} lost a member before it started", size));
    }
  }
  commit(steps.change(), now);
  shaken_gangs_.clear();
}

}  // namespace parley::live
