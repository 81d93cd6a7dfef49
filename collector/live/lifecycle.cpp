#include "collector/live/lifecycle.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "collector/live/admission.h"
#include "collector/live/ads.h"

namespace parley::live {
namespace {

using classad::Ad;
using protocol::Outcome;

// HTCondor's values of HoldReasonCode.
constexpr std::int64_t kHeldByUser = 1;
constexpr std::int64_t kFailedToStart = 6;
constexpr std::int64_t kRanTooLong = 47;

constexpr std::size_t kLongestHoldReason = 8192;

JobStatus status_in(const Ad& ad) {
  return static_cast<JobStatus>(integer_in(ad, names().job_status));
}

void note_start(Ad& ad, const Claim& claim, std::int64_t time) {
  const Names& n = names();
  ad.set(n.num_job_starts, integer(integer_in(ad, n.num_job_starts) + 1));
  ad.set(n.job_current_start_date, integer(time));
  if (!defines(ad, n.job_start_date)) ad.set(n.job_start_date, integer(time));
  ad.set(n.last_remote_host, text(claim.slot));
}

void note_use(Ad& ad, const protocol::ResourceUse& use) {
  const Names& n = names();
  const auto plausible = [](double figure) { return std::clamp(figure, 0.0, 1e15); };
  const auto add = [&](classad::Name name, double more) {
    ad.set(name, real(number_in(ad, name) + plausible(more)));
  };
  add(n.remote_wall_clock_time, use.wall_seconds);
  add(n.remote_user_cpu, use.user_seconds);
  add(n.remote_sys_cpu, use.system_seconds);
  const auto memory = static_cast<std::int64_t>(std::ceil(plausible(use.memory_mb)));
  if (memory > integer_in(ad, n.memory_usage)) ad.set(n.memory_usage, integer(memory));
}

}  // namespace

void Lifecycle::remove(JobKey key, const SharedClaim& claim, const std::string& reason) {
  Ad ad = queue_->at(key).ad;
  set_status(ad, JobStatus::removed);
  ad.set(names().remove_reason, text(reason));
  if (!withdraw(claim, protocol::StopCause::removed, reason)) {
    return depart(key, std::move(ad), now_);
  }
  change_.jobs.push_back({key, std::move(ad)});
}

void Lifecycle::hold(JobKey key, const SharedClaim& claim, const std::string& reason, bool firmly) {
  Ad ad = queue_->at(key).ad;
  set_held(ad, kHeldByUser, reason);
  if (firmly) ad.set(names().held_by_admin, truth(true));
  withdraw(claim, protocol::StopCause::held, reason);
  change_.jobs.push_back({key, std::move(ad)});
}

void Lifecycle::stop_overrun(JobKey key, const SharedClaim& claim, std::int64_t max_runtime) {
  const std::string reason = fmt::format(
      "it ran past its MaxRuntime of {} seconds; raise that with 'parley edit', and release it",
      max_runtime);
  Ad ad = queue_->at(key).ad;
  set_held(ad, kRanTooLong, reason);
  withdraw(claim, protocol::StopCause::held, reason);
  change_.jobs.push_back({key, std::move(ad)});
}

void Lifecycle::release(JobKey key, const std::string& reason) {
  const Names& n = names();
  Ad ad = queue_->at(key).ad;
  set_status(ad, JobStatus::idle);
  for (const auto name :
       {n.hold_reason, n.hold_reason_code, n.hold_reason_sub_code, n.held_by_admin}) {
    unset(ad, name);
  }
  ad.set(n.release_reason, text(reason));
  change_.jobs.push_back({key, std::move(ad)});
}

void Lifecycle::edit(JobKey key, const SharedClaim& claim, const Ad& changes) {
  // A job must not start on a match that was made for other requests.
  if (claim && !claim->started && !claim->withdrawn) {
    withdraw(claim, protocol::StopCause::evicted, "the job was edited before it started");
  }
  Ad ad = queue_->at(key).ad;
  for (const auto& [name, value] : changes.own()) ad.set(name, value);
  change_.jobs.push_back({key, std::move(ad)});
}

void Lifecycle::requeue(const SharedClaim& claim, const std::string& cause) {
  Ad ad = queue_->at(claim->job).ad;
  note_vacating(ad, cause);
  withdraw(claim, protocol::StopCause::evicted, cause);
  change_.jobs.push_back({claim->job, std::move(ad)});
}

void Lifecycle::dismiss(const SharedClaim& claim, accountant::EvictionRule rule,
                        const std::string& cause) {
  const config::Policy& policy = settings_->policy;
  requeue(claim, cause);
  change_.lost_runs.push_back({now_, claim, settings_->schedd,
                               policy.groups[policy.group_of(claim->submitter)].name, rule, cause});
}

void Lifecycle::start(const Claim& claim, std::int64_t time) {
  auto started = std::make_shared<Claim>(claim);
  started->started = time;
  change_.claims.push_back(std::move(started));

  Ad ad = queue_->at(claim.job).ad;
  note_start(ad, claim, time);
  if (!claim.withdrawn) set_status(ad, JobStatus::running);
  change_.jobs.push_back({claim.job, std::move(ad)});
}

void Lifecycle::finish(const SharedClaim& claim, const protocol::Result& result) {
  const Names& n = names();
  end(claim, result.ended);
  Ad ad = queue_->at(claim->job).ad;
  if (result.outcome == Outcome::failed) {
    if (!claim->withdrawn) {
      set_held(ad, kFailedToStart, result.reason.substr(0, kLongestHoldReason));
      ad.set(n.hold_reason_sub_code, integer(result.code));
    }
    return after_run(claim->job, std::move(ad));
  }

  if (!claim->started) note_start(ad, *claim, result.started);
  note_use(ad, result.use);
  if (result.outcome == Outcome::evicted) {
    if (claim->evicted()) note_vacating(ad, claim->stop_reason);
    return after_run(claim->job, std::move(ad));
  }

  const bool signalled = result.outcome == Outcome::signalled;
  ad.set(n.exit_by_signal, truth(signalled));
  ad.set(signalled ? n.exit_signal : n.exit_code, integer(result.code));
  ad.set(n.completion_date, integer(result.ended));
  if (status_in(ad) != JobStatus::removed) set_status(ad, JobStatus::completed);
  depart(claim->job, std::move(ad), result.ended);
}

void Lifecycle::lose(const SharedClaim& claim, std::int64_t time) {
  end(claim, time);
  if (claim->started || claim->withdrawn) after_run(claim->job, queue_->at(claim->job).ad);
}

void Lifecycle::set_status(Ad& ad, JobStatus status) const {
  ad.set(names().job_status, integer(static_cast<std::int64_t>(status)));
  ad.set(names().entered_current_status, integer(now_));
}

void Lifecycle::set_held(Ad& ad, std::int64_t code, const std::string& reason) const {
  set_status(ad, JobStatus::held);
  ad.set(names().hold_reason, text(reason));
  ad.set(names().hold_reason_code, integer(code));
}

bool Lifecycle::withdraw(const SharedClaim& claim, protocol::StopCause cause,
                         const std::string& reason) {
  if (!claim) return false;
  if (!claim->has_worker()) {
    end(claim, now_);
    return false;
  }
  auto withdrawn = std::make_shared<Claim>(*claim);
  withdrawn->withdrawn = cause;
  withdrawn->stop_reason = reason;
  change_.claims.push_back(std::move(withdrawn));
  return true;
}

void Lifecycle::note_vacating(Ad& ad, const std::string& cause) const {
  ad.set(names().vacate_reason, text(cause));
  ad.set(names().last_vacate_time, integer(now_));
}

void Lifecycle::end(const SharedClaim& claim, std::int64_t time) {
  change_.ended.push_back({claim, std::max(claim->matched, std::min(time, now_))});
}

void Lifecycle::after_run(JobKey key, Ad ad) {
  if (status_in(ad) == JobStatus::removed) return depart(key, std::move(ad), now_);
  if (status_in(ad) == JobStatus::running) set_status(ad, JobStatus::idle);
  change_.jobs.push_back({key, std::move(ad)});
}

void Lifecycle::depart(JobKey key, Ad ad, std::int64_t time) {
  const Names& n = names();
  const config::Policy& policy = settings_->policy;
  const auto if_defined = [&](classad::Name name) {
    return defines(ad, name) ? std::optional(integer_in(ad, name)) : std::nullopt;
  };
  const std::string submitter = submitter_of(ad);
  accountant::FinishedJob summary{
      .time = time,
      .job = key.text(),
      .schedd = settings_->schedd,
      .owner = std::string(text_in(ad, n.owner)),
      .submitter = submitter,
      .group = policy.groups[policy.group_of(submitter)].name,
      .status = status_in(ad) == JobStatus::removed ? "removed" : "completed",
      .exit_code = if_defined(n.exit_code),
      .exit_signal = if_defined(n.exit_signal),
      .machine = std::string(text_in(ad, n.last_remote_host)),
      .command = std::string(text_in(ad, n.cmd)),
      .submitted = integer_in(ad, n.q_date),
      .starts = integer_in(ad, n.num_job_starts),
      .wall_seconds = number_in(ad, n.remote_wall_clock_time),
      .cpu_seconds = number_in(ad, n.remote_user_cpu) + number_in(ad, n.remote_sys_cpu),
      .memory_mb = number_in(ad, n.memory_usage)};
  change_.departures.push_back({{key, std::move(ad)}, std::move(summary)});
}

}  // namespace parley::live
