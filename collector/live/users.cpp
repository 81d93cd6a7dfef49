
#include <fmt/core.h>

#include "collector/live/admission.h"
#include "collector/live/ads.h"
#include "collector/live/claiming.h"
#include "collector/live/lifecycle.h"
#include "collector/live/listing.h"
#include "collector/live/placing.h"
#include "collector/live/pool.h"

namespace parley::live {
namespace {

constexpr std::size_t kLongestReason = 1024;

// The jobs that an action is about, each with whether its own id was given.
class Selection {
 public:
  Selection(const Queue& queue, const Caller& caller, const protocol::Action& action)
      : queue_(queue), caller_(caller), action_(action) {}

  std::map<JobKey, bool> choose(const std::string& schedd, protocol::ActionReport& report) {
    if (action_.ids.empty() && action_.owner.empty() && action_.constraint.empty()) {
      throw Error("no jobs are named; give ids, an owner or a constraint");
    }
    if (!action_.owner.empty()) check_owner(action_.owner);
    for (const std::string& id : std::set(action_.ids.begin(), action_.ids.end())) {
      if (!add_named(id, schedd)) report.skipped.push_back({id, "it is not in the queue"});
    }
    if (action_.ids.empty()) {
      for (const auto& [id, cluster] : queue_.clusters()) {
        if (caller_.may_act_for(cluster.status.owner)) add(cluster);
      }
    }
    return std::move(chosen_);
  }

 private:
  bool add_named(std::string_view id, const std::string& schedd) {
    const std::size_t mark = id.find('#');
    const bool qualified = mark != std::string_view::npos;
    const std::optional<JobKey> key = parse_job_id(qualified ? id.substr(mark + 1) : id);
    if (!key) throw Error(fmt::format("\"{}\" is no job's id; write as in 12 or 12.0", id));
    const Cluster* cluster = queue_.find(key->cluster);
    if (cluster == nullptr || (qualified && id.substr(0, mark) != schedd)) return false;
    check_owner(cluster->status.owner);
    if (key->proc < 0) {
      add(*cluster);
    } else if (queue_.find(*key) == nullptr) {
      return false;
    } else if (has_wanted_owner(*cluster)) {
      chosen_[*key] = true;
    }
    return true;
  }

  void add(const Cluster& cluster) {
    if (!has_wanted_owner(cluster)) return;
    for (const auto& [proc, job] : cluster.jobs) {
      chosen_.try_emplace(chosen_.end(), {cluster.status.cluster, proc}, false);
    }
  }

  bool has_wanted_owner(const Cluster& cluster) const {
    return action_.owner.empty() || action_.owner == cluster.status.owner;
  }

  void check_owner(const std::string& owner) const {
    if (caller_.may_act_for(owner)) return;
    throw Refusal(Ground::forbidden,
                  fmt::format("{} may not change the jobs of {}; only their owner or an admin may",
                              caller_.user, owner));
  }

  const Queue& queue_;
  const Caller& caller_;
  const protocol::Action& action_;
  std::map<JobKey, bool> chosen_;
};

// Room was given to a running job on the strength of these.
bool changes_promise(const classad::Ad& changes) {
  return changes.find(names().max_runtime) != nullptr ||
         changes.find(names().reservation) != nullptr;
}

// Why an action leaves a job as it is.
struct Skip {
  std::string_view why;
  bool always_reported = false;  // else only for a job whose own id was given
};

std::optional<Skip> skip_for(const Caller& caller, Verb verb, const classad::Ad& changes,
                             const Job& job) {
  if (job.status == JobStatus::removed) return Skip{"it is being removed"};
  if (verb == Verb::hold && job.status == JobStatus::held) return Skip{"it is already held"};
  if (verb == Verb::release) {
    if (job.status != JobStatus::held) return Skip{"it is not held"};
    if (defines(job.ad, names().held_by_admin) && !caller.roles.admin) {
      return Skip{"an admin held it, so only an admin may release it", true};
    }
  }
  if (verb != Verb::edit) return std::nullopt;
  if (is_daemon_job(job.ad) && changes.find(names().requirements) != nullptr) {
    return Skip{"its Requirements pin it; edit its template"};
  }
  if (changes_promise(changes) && job.status == JobStatus::running && !caller.roles.admin) {
    return Skip{"its MaxRuntime and Reservation are fixed while it runs", true};
  }
  return std::nullopt;
}

}  // namespace

std::int64_t Pool::reserve_cluster(const Caller& caller) {
  return store_->reserve_cluster(caller.user);
}

protocol::Receipt Pool::submit(const Caller& caller, std::int64_t cluster,
                               const std::vector<classad::Ad>& jobs, const std::string& digest,
                               std::int64_t now) {
  const std::optional<ClusterRecord> reserved = store_->find_cluster(cluster);
  if (!reserved || reserved->reserved_by != caller.user) {
    throw Refusal(reserved ? Ground::forbidden : Ground::not_found,
                  fmt::format("cluster {} is not reserved for {}; POST /v1/clusters gives an id",
                              cluster, caller.user));
  }
  if (reserved->digest == digest) return {cluster, reserved->status.jobs};
  if (!reserved->digest.empty()) {
    throw Refusal(Ground::conflict,
                  fmt::format("cluster {} already has other jobs; reserve a new id", cluster));
  }
  if (queue_.size() + std::ssize(jobs) > settings_.most_jobs) {
    throw Refusal(Ground::too_large,
                  fmt::format("the queue would pass MAX_JOBS_SUBMITTED, which is {}; submit fewer "
                              "jobs, or wait",
                              settings_.most_jobs));
  }

  Admitted admitted = admit(caller, cluster, jobs, settings_, keeper_.plans(), now);
  for (const JobRecord& job : admitted.jobs) check_booking(job.ad, now);
  Change change{.clusters = {{caller.user,
                              digest,
                              {cluster, admitted.owner, std::ssize(jobs)},
                              admitted.base}},
                .jobs = std::move(admitted.jobs)};
  commit(change, now);
  news_.events.push_back(
      fmt::format("{} submitted cluster {}, of {} job(s)", caller.user, cluster, jobs.size()));
  tend_changed_jobs(now);
  return {cluster, std::ssize(jobs), std::move(admitted.warnings)};
}

protocol::ClusterStatus Pool::cluster_status(std::int64_t cluster) const {
  if (const Cluster* queued = queue_.find(cluster)) return queued->status;
  const std::optional<ClusterRecord> stored = store_->find_cluster(cluster);
  if (stored && !stored->digest.empty()) return stored->status;
  throw Refusal(Ground::not_found, fmt::format("there is no cluster {}", cluster));
}

protocol::ActionReport Pool::act(const Caller& caller, Verb verb, const protocol::Action& action,
                                 std::int64_t now) {
  if (verb == Verb::edit) check_edit(caller, action.set);
  if (action.reason.size() > kLongestReason) {
    throw Refusal(Ground::too_large,
                  fmt::format("a reason may have {} bytes; shorten it", kLongestReason));
  }
  const std::string reason = action.reason.empty() ? "by user " + caller.user : action.reason;
  Constraint constraint(action.constraint, now);
  protocol::ActionReport report;
  Lifecycle steps(queue_, settings_, now);
  for (const auto& [key, named] :
       Selection(queue_, caller, action).choose(settings_.schedd, report)) {
    const Job& job = queue_.at(key);
    if (!action.constraint.empty() && !constraint.holds(shown(job))) continue;
    if (const std::optional<Skip> skip = skip_for(caller, verb, action.set, job)) {
      if (named || skip->always_reported)
        report.skipped.push_back({key.text(), std::string(skip->why)});
      continue;
    }
    if (verb == Verb::edit && changes_promise(action.set)) {
      classad::Ad edited = job.ad;
      for (const auto& [name, value] : action.set.own()) edited.set(name, value);
      check_booking(edited, now);
      check_max_runtime(edited, now);
    }
    const SharedClaim claim = slots_.find_claim(job.claim);
    if (verb == Verb::remove) steps.remove(key, claim, reason);
    if (verb == Verb::hold)
      steps.hold(key, claim, reason, caller.user != text_in(job.ad, names().owner));
    if (verb == Verb::release) steps.release(key, reason);
    if (verb == Verb::edit) steps.edit(key, claim, action.set);
    report.changed.push_back({key.text(), std::string(text_in(job.ad, names().owner)),
                              job.status == JobStatus::running,
                              std::string(text_in(job.ad, names().user_log))});
  }
  if (verb == Verb::edit) check_edited_jobs(steps.change().jobs, settings_, now);
  commit(steps.change(), now);
  tend_changed_jobs(now);
  return report;
}

}  // namespace parley::live
