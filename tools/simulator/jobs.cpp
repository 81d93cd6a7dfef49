#include "tools/simulator/jobs.h"

#include <cmath>
#include <utility>

#include "collector/live/ads.h"
#include "collector/live/claiming.h"

namespace parley::simulator {
namespace {

// A job that is evicted so often while no job arrives or finishes is given up.
constexpr std::size_t kMostFutileRuns = 100;

// The mark of a claim whose room another has been given.
constexpr live::ClaimId kSomeTaker = 1;

}  // namespace

Jobs::Jobs(const Workload& workload, std::span<const negotiator::Machine> machines,
           negotiator::Index& index, Outcome& outcome, OnRelease on_release)
    : workload_(workload),
      index_(index),
      outcome_(outcome),
      on_release_(std::move(on_release)),
      hosts_(machines, index, outcome.start) {
  outcome_.jobs.resize(workload.jobs.size());
  outcome_.runs.reserve(workload.jobs.size());
}

std::optional<std::int64_t> Jobs::next_arrival() const {
  if (arrived_ == workload_.jobs.size()) return std::nullopt;
  return workload_.jobs[arrived_].arrival;
}

std::optional<std::int64_t> Jobs::next_end() {
  for (; !ends_.empty(); ends_.pop()) {
    const auto [time, number] = ends_.top();
    const auto known = present_.find(number);
    if (known == present_.end()) continue;
    const Present& job = *known->second;
    if (job.tenancy && job.tenancy->claim.started && job.ends_at == time) return time;
  }
  return std::nullopt;
}

JobNumber Jobs::number_of(const negotiator::JobId& id) const {
  return numbers_.at({id.cluster, id.proc, id.schedd});
}

void Jobs::arrive() {
  const JobNumber number = arrived_++;
  const auto& [job, now, run_seconds] = workload_.jobs[number];
  auto& entry = present_[number] =
      std::make_unique<Present>(Present{resubmitter_.as_submitted(job.ad, now)});
  numbers_.emplace(Key(job.id.cluster, job.id.proc, job.id.schedd), number);
  ++progress_;
  outcome_.end = now;
  enqueue(number, entry->ad, now);
}

void Jobs::end() {
  const auto [now, number] = ends_.top();
  ends_.pop();
  const Tenancy& tenancy = *present_.at(number)->tenancy;
  if (!tenancy.claim.evicted()) {
    release(tenancy);
    on_release_(tenancy.claim, now);
  }
  stop(number, now);
}

JobNumber Jobs::carry_out(const accountant::Match& match, const negotiator::Grant& grant,
                          std::int64_t now) {
  // A dynamic slot is offered whole if the slot constraint hides its parent.
  const bool inherits = match.evictions.size() == 1 && match.evictions[0].slot == match.machine;
  const Tenancy* heritage = inherits ? &*present_.at(holders_.at(match.machine))->tenancy : nullptr;
  const HostNumber host = heritage != nullptr ? heritage->host : hosts_.number_of(match.machine);
  classad::Ad piece = heritage != nullptr ? heritage->claim.piece : classad::Ad(grant.piece);
  for (const accountant::Eviction& victim : match.evictions) evict(holders_.at(victim.slot), now);

  const live::JobKey key = live::parse_job_id(match.job).value();
  const JobNumber number = number_of({key.cluster, key.proc, match.schedd});
  Present& job = *present_.at(number);
  live::Claim& claim = job.tenancy.emplace(hosts_.claim(host, std::move(piece))).claim;
  claim.submitter = match.submitter;
  claim.weight = match.weight;
  claim.marks = live::claim_marks(hosts_.ad(host), job.ad, match, grant, evaluator_at(now));
  holders_.emplace(claim.slot, number);
  --waiting_;
  if (!try_start(number, now)) {
    hosts_.show(*job.tenancy);
    show(number, as_running(job.ad, claim.slot, now, job.starts));
    behind_victims_.emplace(host, number);
  }
  return number;
}

void Jobs::carry_out(const negotiator::Dismissal& dismissal, std::int64_t now) {
  const auto holder = holders_.find(dismissal.slot);
  if (holder == holders_.end()) return;
  const JobNumber number = holder->second;
  Present& job = *present_.at(number);
  // A match of the same cycle may have taken the slot since.
  if (workload_.jobs[number].job.id.text() != dismissal.job || !job.tenancy->claim.started) return;
  job.ending = Ending::evicted;
  ends_.emplace(job.ends_at = now, number);
}

void Jobs::enqueue(JobNumber number, classad::Ad ad, std::int64_t now) {
  present_.at(number)->queued = now;
  ++waiting_;
  show(number, std::move(ad));
}

void Jobs::requeue(JobNumber number, std::string_view slot, std::int64_t now) {
  Present& job = *present_.at(number);
  ++outcome_.jobs[number].evictions;
  if (std::exchange(job.progress_seen, progress_) != progress_) job.futile_runs = 0;
  if (++job.futile_runs < kMostFutileRuns) {
    return enqueue(number, as_requeued(job.ad, slot, now, job.starts), now);
  }
  outcome_.jobs[number].reason = "always-evicted";
  depart(number);
}

void Jobs::depart(JobNumber number) {
  const negotiator::JobId& id = workload_.jobs[number].job.id;
  index_.remove_job(id);
  numbers_.erase(Key(id.cluster, id.proc, id.schedd));
  present_.erase(number);
}

void Jobs::show(JobNumber number, classad::Ad ad) {
  const negotiator::Job& job = workload_.jobs[number].job;
  index_.put(negotiator::Job{job.id, std::move(ad), job.origin});
}

bool Jobs::try_start(JobNumber number, std::int64_t now) {
  Present& job = *present_.at(number);
  if (!hosts_.move_in(*job.tenancy)) return false;
  job.tenancy->claim.started = now;
  hosts_.show(*job.tenancy);
  show(number, as_running(job.ad, job.tenancy->claim.slot, now, ++job.starts));

  const std::int64_t needed = workload_.jobs[number].run_seconds;
  const std::int64_t allowed = declared_run_time(job.ad, evaluator_at(now)).value_or(needed);
  job.ending = needed > allowed ? Ending::overran : Ending::completed;
  ends_.emplace(job.ends_at = now + std::min(needed, allowed), number);
  return true;
}

// The victim loses its claim now, but runs on through what is left of its retirement time.
void Jobs::evict(JobNumber number, std::int64_t now) {
  Present& job = *present_.at(number);
  live::Claim& claim = job.tenancy->claim;
  release(*job.tenancy);
  claim.evicted_by = kSomeTaker;
  index_.remove_job(workload_.jobs[number].job.id);

  const double retirement = live::number_in(claim.marks, live::names().max_job_retirement_time);
  const double granted = retirement > 0 ? std::ceil(std::min(retirement, kLatestTime)) : 0;
  const std::int64_t retired_at =
      std::max(now, *claim.started + static_cast<std::int64_t>(granted));
  if (retired_at >= job.ends_at) return;
  job.ending = Ending::evicted;
  ends_.emplace(job.ends_at = retired_at, number);
}

void Jobs::release(const Tenancy& tenancy) {
  holders_.erase(tenancy.claim.slot);
  hosts_.release(tenancy);
}

void Jobs::stop(JobNumber number, std::int64_t now) {
  Present& job = *present_.at(number);
  const Tenancy tenancy = *std::exchange(job.tenancy, std::nullopt);
  const std::int64_t start = *tenancy.claim.started;
  hosts_.move_out(tenancy);

  JobFate& fate = outcome_.jobs[number];
  fate.last_run = static_cast<std::uint32_t>(outcome_.runs.size());
  fate.waited += start - job.queued;
  outcome_.runs.push_back(
      {number, tenancy.host, job.queued, start, now, tenancy.claim.weight, job.ending});
  outcome_.end = now;

  if (job.ending == Ending::evicted) {
    requeue(number, tenancy.claim.slot, now);
  } else {
    ++progress_;
    depart(number);
  }

  auto [taker, last] = behind_victims_.equal_range(tenancy.host);
  while (taker != last) {
    taker = try_start(taker->second, now) ? behind_victims_.erase(taker) : std::next(taker);
  }
}

classad::Evaluator& Jobs::evaluator_at(std::int64_t now) {
  if (std::exchange(evaluator_time_, now) != now) evaluator_ = classad::Evaluator(now);
  return evaluator_;
}

}  // namespace parley::simulator
