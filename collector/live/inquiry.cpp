#include "collector/live/inquiry.h"

#include "collector/live/ads.h"
#include "collector/live/placing.h"

namespace parley::live {

Inquiry::Inquiry(const Pool& pool, SharedReasons reasons, negotiator::why::Question question)
    : question_(std::move(question)),
      reasons_(std::move(reasons)),
      schedd_(pool.settings().schedd),
      policy_(pool.settings().policy),
      lacks_job_(question_.cluster.has_value()) {
  slots_.reserve(pool.slots().all().size());
  for (const auto& [name, slot] : pool.slots().all()) slots_.push_back(slot);
  jobs_.reserve(static_cast<std::size_t>(pool.queue().size()));
  for (const auto& [id, cluster] : pool.queue().clusters()) {
    for (const auto& [proc, job] : cluster.jobs) {
      const bool asked = id == question_.cluster && proc == question_.proc.value_or(proc);
      auto ad = asked ? pool.shown(job) : negotiated_ad(job, pool.slots(), policy_);
      if (ad) jobs_.push_back({{id, proc}, std::move(*ad)});
      lacks_job_ = lacks_job_ && !asked;
    }
  }
  if (lacks_job_) {
    // An id that was never issued is not worth a search of the ledger.
    const std::int64_t issued = pool.cluster_status(*question_.cluster).jobs;
    question_.proc = question_.proc.value_or(0);
    lacks_job_ = question_.proc >= 0 && question_.proc < issued;
  }
}

bool Inquiry::is_about(const accountant::FinishedJob& job) const {
  return job.job == JobKey{question_.cluster.value(), question_.proc.value()}.text();
}

void Inquiry::add(const accountant::FinishedJob& job) {
  const JobStatus status = job.status == "removed" ? JobStatus::removed : JobStatus::completed;
  classad::Ad ad;
  ad.set(names().job_status, integer(static_cast<std::int64_t>(status)));
  if (job.exit_code) ad.set(names().exit_code, integer(*job.exit_code));
  if (job.exit_signal) ad.set(names().exit_signal, integer(*job.exit_signal));
  jobs_.push_back({{question_.cluster.value(), question_.proc.value()}, std::move(ad)});
  lacks_job_ = false;
}

// The recorded one, with places in jobs_.
negotiator::Plan Inquiry::plan() const {
  negotiator::Plan plan = reasons_->plan();
  for (std::size_t place = 0; place < jobs_.size(); ++place) {
    const negotiator::Waiting* waiting = reasons_->of(jobs_[place].ad);
    if (waiting != nullptr)
      plan.waiting[waiting - reasons_->plan().waiting.data()].jobs.push_back(place);
  }
  return plan;
}

std::string Inquiry::answer() && {
  if (lacks_job_) {
    throw Refusal(Ground::not_found,
                  "that job has left the queue, and the ledger no longer has its details");
  }
  const negotiator::Plan recorded = plan();
  classad::Evaluator evaluator(recorded.cycle.time);
  std::vector<negotiator::Machine> machines;
  for (const SlotView& slot : slots_) add_machines(slot, policy_, evaluator, machines);
  std::vector<negotiator::Job> jobs;
  jobs.reserve(jobs_.size());
  for (auto& [key, ad] : jobs_) jobs.push_back({{key.cluster, key.proc, schedd_}, std::move(ad)});

  const negotiator::Snapshot snapshot{machines, jobs, reasons_->given().commitments};
  try {
    return negotiator::why::answer({snapshot, policy_, reasons_->given().standings, recorded},
                                   question_);
  } catch (const negotiator::why::Unknown& unknown) {
    throw Refusal(Ground::not_found, unknown.what());
  }
}

}  // namespace parley::live
