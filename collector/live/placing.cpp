#include "collector/live/placing.h"

#include <algorithm>

#include "collector/live/admission.h"
#include "collector/live/ads.h"

namespace parley::live {

negotiator::Wishes wishes_of(const classad::Ad& job, const Settings& settings, std::int64_t now) {
  const config::Policy& policy = settings.policy;
  try {
    classad::Evaluator evaluator(now);
    return negotiator::read_wishes(job, policy.group_of(submitter_of(job)), policy, evaluator);
  } catch (const Error&) {
    return {};
  }
}

std::int64_t gang_size_of(const classad::Ad& job, std::int64_t now) {
  if (!defines(job, names().gang_size)) return 1;
  const double size =
      classad::Evaluator(now).attribute(names().gang_size, job).number().value_or(1);
  return size > 1 ? static_cast<std::int64_t>(std::min(size, 1e9)) : 1;
}

std::int64_t members_needed(const Queue& queue, JobKey member, std::int64_t now) {
  const Cluster& cluster = *queue.find(member.cluster);
  const std::int64_t size = gang_size_of(cluster.jobs.at(member.proc).ad, now);
  const std::int64_t completed = cluster.status.succeeded + cluster.status.failed;
  return std::clamp<std::int64_t>(std::ssize(cluster.jobs), size - completed, size);
}

bool is_daemon_job(const classad::Ad& job) { return defines(job, names().daemon_machine); }

std::vector<SharedClaim> claims_of(const Cluster& cluster, const Slots& slots) {
  std::vector<SharedClaim> claims;
  for (const auto& [proc, job] : cluster.jobs) {
    if (job.claim != 0) claims.push_back(slots.find_claim(job.claim));
  }
  return claims;
}

std::optional<classad::Ad> negotiated_ad(const Job& job, const Slots& slots,
                                         const config::Policy& policy) {
  if (job.wants_slot()) return job.ad;
  const SharedClaim claim = slots.find_claim(job.claim);
  if (!claim || (claim->evicted() && !shows_victims(policy))) return std::nullopt;
  classad::Ad ad = job.ad;
  ad.set(names().job_status, integer(static_cast<int>(JobStatus::running)));
  ad.set(names().remote_host, text(claim->slot));
  ad.set(names().job_current_start_date, integer(claim->started.value_or(claim->matched)));
  return ad;
}

}  // namespace parley::live
