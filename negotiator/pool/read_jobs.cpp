#include "negotiator/pool/read_jobs.h"

#include <algorithm>
#include <list>

#include <fmt/core.h>

#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/prefetch.h"
#include "negotiator/pool/submitter_name.h"
#include "negotiator/pool/terms.h"
#include "negotiator/pool/weight.h"

namespace parley::negotiator {
namespace {

using classad::Name;

constexpr double kIdle = 1;
constexpr double kRunning = 2;

// The slot that a job asks for: its Memory is the job's RequestMemory, and so on.
class RequestedSlot final : public classad::Scope {
 public:
  explicit RequestedSlot(AdCursor& job) : job_(job) {}

  const classad::Expr* find(Name name) const override {
    if (name == attr().slot_weight) return nullptr;
    auto request = std::ranges::find(requests_, name, &Request::resource);
    if (request == requests_.end()) {
      request = requests_.insert(request, {name, Name(fmt::format("Request{}", name.text()))});
    }
    const std::optional<double> amount = job_.number(request->name);
    const bool takes_one = name == attr().cpus && amount.value_or(0) == 0;
    if (!amount && !takes_one) return nullptr;
    request->amount = amount_literal(takes_one ? 1 : *amount);
    return &request->amount;
  }
  std::vector<classad::Attribute> attributes() const override { return {}; }

  bool unchanged() const {
    return std::ranges::all_of(requests_, [&](const Request& r) { return job_.unchanged(r.name); });
  }

 private:
  struct Request {
    Name resource;
    Name name;
    classad::Expr amount;
  };

  AdCursor& job_;
  mutable std::list<Request> requests_;  // all that were ever asked for
};

// Most jobs are so like the one before that its submitter and demand need not be read again.
class JobReader {
 public:
  explicit JobReader(const Reading& reading)
      : policy_(reading.policy),
        ad_(reading.now),
        slot_(ad_),
        weigher_(reading.now),
        terms_reader_(reading.policy, reading.now) {}

  // `serial` is a number that no other job has had.
  void read(QueuedJob queued, std::uint64_t serial) {
    const Job& job = *queued.job;
    ad_.move_to(job.ad);
    if (!ad_.is_akin_to_previous()) kin_ = serial;
    queued.kin = kin_;

    const std::optional<double> status = status_of(job);
    if (status == kRunning) note_running(queued);
    const bool idle =
        status == kIdle && ad_.satisfies(policy_.job_constraint.value) && enqueue(queued);
    const bool timed =
        ad_.evaluator().take_clock_read() || (idle && queued.terms && queued.terms->widens_at);
    if (weigher_.take_clock_read() || timed) {
      batch_.timed.push_back(queued.place);
      findings_stand_ = false;
    } else {
      findings_stand_ = idle;
    }
    if (idle) warn_if_odd(job);
    ad_.evaluator().take_clock_read();  // That check only warns.
  }

  JobBatch finish() && {
    for (auto& [submitter, queue] : batch_.queues) {
      if (!std::ranges::is_sorted(queue, queues_before))
        std::ranges::stable_sort(queue, queues_before);
    }
    batch_.names = ad_.names_seen();
    return std::move(batch_);
  }

 private:
  bool enqueue(QueuedJob& queued) {
    const Attributes& names = attr();
    if (!findings_stand_ || !ad_.unchanged(names.accounting_group) || !ad_.unchanged(names.owner) ||
        !ad_.unchanged(names.user) || !ad_.unchanged(names.nice_user)) {
      name_submitter();
      queue_ = nullptr;
    }
    if (submitter_.empty()) {
      warn(*queued.job, "it has no Owner or User, so it is left out");
      return false;
    }
    read_terms(queued);
    if (has_fault(queued.terms)) {
      warn(*queued.job, fmt::format("{}; it waits", queued.terms->fault));
    } else if (is_daemon_template(queued)) {
      return false;
    }
    if (queue_ == nullptr) queue_ = &batch_.queues[submitter_];
    if (!findings_stand_ || !slot_.unchanged()) {
      demand_ = weigh(policy_, weigher_, slot_).value_or(kOddWeight);
    }
    queue_->push_back({queued, ad_.number(names.job_prio).value_or(0), queue_order(queued),
                       ad_.number(names.q_date).value_or(0), queued.job->id.cluster,
                       queued.job->id.proc, demand_});
    return true;
  }

  std::optional<double> status_of(const Job& job) {
    const classad::Value status = ad_.value(attr().job_status);
    if (status.is_undefined()) return kIdle;
    if (!status.number()) warn(job, "its JobStatus is no number, so it is left out");
    return status.number();
  }

  void note_running(QueuedJob queued) {
    classad::Value host = ad_.value(attr().remote_host);
    if (text_of(host).empty()) return;
    name_submitter();
    read_terms(queued);
    std::optional<double> started = ad_.number(attr().job_current_start_date);
    if (!started) started = ad_.number(attr().job_start_date);
    batch_.running.push_back({queued, std::move(host), group(), started,
                              declared_runtime(ad_.value(attr().max_runtime))});
  }

  void read_terms(QueuedJob& queued) {
    if (!terms_reader_.is_worth_reading(ad_)) return;
    std::shared_ptr<const Terms> terms = terms_reader_.read(ad_, group());
    queued.terms = terms.get();
    if (terms) batch_.terms.emplace_back(queued.place, std::move(terms));
  }

  // It stands for the jobs that are made from it, and is never matched itself.
  bool is_daemon_template(const QueuedJob& queued) const {
    return queued.terms != nullptr && queued.terms->wishes.daemon &&
           ad_.find(attr().daemon_machine) == nullptr;
  }

  double queue_order(const QueuedJob& queued) {
    const config::ProfileId id =
        queued.terms ? queued.terms->wishes.profile : config::kDefaultProfile;
    const std::optional<classad::Expr>& order = policy_.placement->profiles[id].queue_order;
    const double figure = order ? ad_.evaluator().evaluate(*order, ad_).number().value_or(0) : 0;
    return std::isnan(figure) ? 0 : figure;
  }

  config::GroupId group() {
    if (!group_) group_ = policy_.group_of(submitter_);
    return *group_;
  }

  void name_submitter() {
    std::string name = submitter_of_job(ad_, policy_);
    if (name == submitter_) return;
    submitter_ = std::move(name);
    group_.reset();
  }

  void warn_if_odd(const Job& job) {
    if (const auto name = ad_.circular_attribute()) {
      warn(job, fmt::format("{} is circular, so whatever reads it is an error", name->text()));
    }
    if (ad_.find(attr().requirements) == nullptr) {
      warn(job, "it has no Requirements, so it matches nothing");
    }
    for (const Name request : {attr().request_cpus, attr().request_memory, attr().request_disk}) {
      const classad::Expr* expr = ad_.find(request);
      if (expr == nullptr || expr->literal() == nullptr || expr->literal()->is_undefined())
        continue;
      const double amount = expr->literal()->number().value_or(-1);
      if (amount < 0) {
        warn(job, fmt::format("{} is negative or no number, so no partitionable slot fits it",
                              request.text()));
      } else if (amount == 0 && request == attr().request_cpus) {
        warn(job, "RequestCpus is 0, so it takes one core unless a slot's ConsumptionCpus decides");
      }
    }
    if (ad_.find(attr().concurrency_limits) == nullptr) return;
    const classad::Value limits = ad_.value(attr().concurrency_limits);
    if (limits.is(classad::Type::list) || limits.number()) {
      warn(job, "ConcurrencyLimits is no string, so it takes no limit; write \"a, b\"");
    }
  }

  void warn(const Job& job, std::string_view fault) {
    batch_.warnings.push_back(
        {job.origin.location(), fmt::format("job {}: {}", job.id.text(), fault)});
  }

  const config::Policy& policy_;
  AdCursor ad_;
  RequestedSlot slot_;
  classad::Evaluator weigher_;  // The cursor's own evaluator is at work inside this one's calls.
  TermsReader terms_reader_;
  JobBatch batch_;

  // Of the job before.
  bool findings_stand_ = false;
  std::uint64_t kin_ = 0;
  std::string submitter_;
  std::optional<config::GroupId> group_;
  std::vector<IdleJob>* queue_ = nullptr;
  double demand_ = 0;
};

}  // namespace

bool queues_before(const IdleJob& a, const IdleJob& b) {
  const std::int32_t class_of_a = class_priority(a.queued.terms);
  const std::int32_t class_of_b = class_priority(b.queued.terms);
  if (class_of_a != class_of_b) return class_of_a > class_of_b;
  if (a.priority != b.priority) return a.priority > b.priority;
  if (a.order != b.order) return a.order > b.order;
  if (a.queued_at != b.queued_at) return a.queued_at < b.queued_at;
  if (a.cluster != b.cluster) return a.cluster < b.cluster;
  return a.proc != b.proc ? a.proc < b.proc : a.queued.job->id.schedd < b.queued.job->id.schedd;
}

JobBatch read_jobs(std::size_t begin, std::size_t end, const JobAt& job_at,
                   std::uint64_t first_serial, const Reading& reading) {
  JobReader reader(reading);
  for (std::size_t n = begin; n < end; ++n) {
    if (n + kAdsAhead < end) prefetch(job_at(n + kAdsAhead).job->ad.own());
    reader.read(job_at(n), first_serial + n);
  }
  return std::move(reader).finish();
}

}  // namespace parley::negotiator
