#include "collector/live/daemon_keeper.h"

#include <algorithm>

#include "classad/support/text.h"
#include "collector/live/admission.h"
#include "collector/live/ads.h"
#include "collector/live/placing.h"
#include "negotiator/placement/daemons.h"

namespace parley::live {
namespace {

constexpr std::int64_t kFirstBackOff = 10;
constexpr std::int64_t kLongestBackOff = 300;
constexpr std::int64_t kHealthyRun = 600;  // After one so long, the back-off begins anew.
// Reading every slot holds up the server, so a large pool does it less often.
constexpr std::int64_t kSlotsPerSecondOfDaemonRest = 2000;

bool says_daemon(const classad::Ad& job) {
  return collector::literal_in(job, names().daemon).is_true();
}

}  // namespace

DaemonKeeper::Post DaemonKeeper::post_of(const classad::Ad& job) {
  const Names& n = names();
  return {{integer_in(job, n.cluster_id), integer_in(job, n.daemon_template)},
          to_lower(text_in(job, n.daemon_machine))};
}

void DaemonKeeper::watch(const Change& change) {
  for (const JobRecord& job : change.jobs) {
    if (!says_daemon(job.ad) || is_daemon_job(job.ad)) continue;
    clusters_.insert(job.key.cluster);
    settled_at_.reset();
  }
  for (const Departure& departure : change.departures) {
    if (clusters_.contains(departure.job.key.cluster)) note_end(departure);
  }
}

void DaemonKeeper::note_end(const Departure& departure) {
  settled_at_.reset();
  const accountant::FinishedJob& job = departure.summary;
  if (!is_daemon_job(departure.job.ad) || job.status == "removed") return;
  BackOff& back_off = back_offs_[post_of(departure.job.ad)];
  if (job.wall_seconds >= kHealthyRun) back_off.seconds = 0;
  back_off.seconds = std::clamp(2 * back_off.seconds, kFirstBackOff, kLongestBackOff);
  back_off.until = job.time + back_off.seconds;
}

void DaemonKeeper::follow_clock(std::int64_t seconds) {
  for (auto& [post, back_off] : back_offs_) back_off.until += seconds;
  settled_at_.reset();
}

bool DaemonKeeper::is_due(std::int64_t now) const {
  if (clusters_.empty()) return false;
  if (!settled_at_) return true;
  const std::int64_t rest = std::ssize(slots_->all()) / kSlotsPerSecondOfDaemonRest;
  return std::abs(now - *settled_at_) >= rest &&
         (slots_->version() != slots_version_ || now >= look_again_at_);
}

Change DaemonKeeper::plan(std::int64_t now, std::vector<std::string>& events) {
  if (!is_due(now)) return {};
  std::erase_if(clusters_, [&](std::int64_t id) { return queue_->find(id) == nullptr; });
  std::erase_if(back_offs_,
                [&](const auto& one) { return now > one.second.until + 2 * kHealthyRun; });
  look_again_at_ = now + settings_->negotiator_interval;

  Lifecycle steps(*queue_, *settings_, now);
  const auto remove = [&](JobKey key, const std::string& reason) {
    steps.remove(key, slots_->find_claim(queue_->at(key).claim), reason);
  };
  std::vector<negotiator::Job> jobs;
  std::set<Post> ending;  // Two on one host might fight over a port.
  for (const std::int64_t id : clusters_) {
    for (const auto& [proc, job] : queue_->find(id)->jobs) {
      if (job.status == JobStatus::removed) {
        ending.insert(post_of(job.ad));
      } else if (is_daemon_job(job.ad) && queue_->find(post_of(job.ad).first) == nullptr) {
        remove({id, proc}, "its daemon template was removed");
      } else {
        jobs.push_back({{id, proc, settings_->schedd}, job.ad});
      }
    }
  }
  std::vector<negotiator::Machine> machines;
  machines.reserve(slots_->all().size());
  for (const auto& [name, slot] : slots_->all()) machines.push_back({name, *slot.ad});

  const negotiator::DaemonChanges wanted =
      negotiator::plan_daemons({machines, jobs}, settings_->policy, now);
  for (const Diagnostic& warning : wanted.warnings) events.push_back(warning.message);
  for (const negotiator::JobId& id : wanted.remove) {
    remove({id.cluster, id.proc}, "its machine has gone, or is no longer eligible");
  }
  Change& change = steps.change();
  for (const negotiator::Job& job : wanted.create) {
    const Post post = post_of(job.ad);
    if (!ending.contains(post) && !must_wait(post, now)) add_job(job.ad, change, now);
  }
  slots_version_ = slots_->version();
  settled_at_ = change.empty() ? std::optional(now) : std::nullopt;
  return std::move(change);
}

bool DaemonKeeper::must_wait(const Post& post, std::int64_t now) {
  const auto back_off = back_offs_.find(post);
  if (back_off == back_offs_.end() || now >= back_off->second.until) return false;
  look_again_at_ = std::min(look_again_at_, back_off->second.until);
  return true;
}

// It shares its cluster's base, and takes an id that no job of the cluster has ever had.
void DaemonKeeper::add_job(const classad::Ad& wanted, Change& change, std::int64_t now) const {
  if (queue_->size() + std::ssize(change.jobs) >= settings_->most_jobs) return;
  const Names& n = names();
  const JobKey source = post_of(wanted).first;
  const std::int64_t issued = queue_->find(source.cluster)->status.jobs;
  const JobKey key{source.cluster,
                   change.sizes.try_emplace(source.cluster, issued).first->second++};

  classad::Ad ad = queue_->at(source).ad;
  for (const classad::Name name : {n.requirements, n.daemon_machine, n.daemon_template}) {
    ad.set(name, *wanted.find(name));
  }
  ad.set(n.proc_id, integer(key.proc));
  ad.set(n.global_job_id, text(global_job_id(settings_->schedd, key, now)));
  ad.set(n.q_date, integer(now));
  ad.set(n.entered_current_status, integer(now));
  change.jobs.push_back({key, std::move(ad)});
}

}  // namespace parley::live
