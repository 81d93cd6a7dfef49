#include "negotiator/pool/read_jobs.h"

#include <algorithm>
#include <list>
#include <set>

#include <fmt/core.h>

#include "classad/support/parallel.h"
#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/prefetch.h"
#include "negotiator/pool/weight.h"

namespace parley::negotiator {
namespace {

using classad::Name;

constexpr std::size_t kJobsPerThread = 2048;
constexpr double kIdle = 1;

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

// Reads one thread's jobs. Most are so like the one before that its findings stand.
class JobReader {
 public:
  explicit JobReader(const Reading& reading)
      : policy_(reading.policy), ad_(reading.now), slot_(ad_), weigher_(reading.now) {}

  // `serial` is a number that no other job has had.
  void read(QueuedJob queued, std::uint64_t serial) {
    const Job& job = *queued.job;
    ad_.move_to(job.ad);
    if (!ad_.is_akin_to_previous()) kin_ = serial;
    queued.kin = kin_;

    const bool idle =
        is_idle(job) && ad_.satisfies(policy_.job_constraint.value) && enqueue(queued);
    const bool timed = ad_.evaluator().take_clock_read();
    if (weigher_.take_clock_read() || timed) {
      timed_.push_back(queued.place);
      findings_stand_ = false;
    } else {
      findings_stand_ = idle;
    }
    if (idle) warn_if_odd(job);
    ad_.evaluator().take_clock_read();  // That check only warns.
  }

  IdleJobs::Queues& queues() { return queues_; }
  const Warnings& warnings() const { return warnings_; }
  const std::vector<std::size_t>& timed() const { return timed_; }
  const std::vector<Name>& names() const { return ad_.names_seen(); }

 private:
  bool enqueue(const QueuedJob& queued) {
    const Attributes& names = attr();
    if (!findings_stand_ || !ad_.unchanged(names.accounting_group) || !ad_.unchanged(names.owner) ||
        !ad_.unchanged(names.user) || !ad_.unchanged(names.nice_user)) {
      queue_ = queue_of_submitter();
    }
    if (queue_ == nullptr) {
      warn(*queued.job, "it has no Owner or User, so it is left out");
      return false;
    }
    if (!findings_stand_ || !slot_.unchanged()) {
      demand_ = weigh(policy_, weigher_, slot_).value_or(kOddWeight);
    }
    queue_->push_back({queued, ad_.number(names.job_prio).value_or(0),
                       ad_.number(names.q_date).value_or(0), queued.job->id.cluster,
                       queued.job->id.proc, demand_});
    return true;
  }

  bool is_idle(const Job& job) {
    const classad::Value status = ad_.value(attr().job_status);
    if (status.is_undefined()) return true;
    if (!status.number()) warn(job, "its JobStatus is no number, so it is left out");
    return status.number() == kIdle;
  }

  std::vector<IdleJob>* queue_of_submitter() {
    const classad::Value group = ad_.value(attr().accounting_group);
    const classad::Value owner = ad_.value(attr().owner);
    const classad::Value user = ad_.value(attr().user);
    const std::size_t at = text_of(user).rfind('@');

    std::string name(text_of(group));
    if (name.empty()) name = text_of(owner);
    if (name.empty()) name = text_of(user).substr(0, at);
    if (name.empty()) return nullptr;
    if (text_of(group).empty() && ad_.value(attr().nice_user).is_true()) {
      name = fmt::format("{}.{}", policy_.nice_user_group.value, name);
    }
    const bool has_domain = at != std::string_view::npos;
    return &queues_[with_domain(
        name, has_domain ? text_of(user).substr(at + 1) : policy_.uid_domain.value)];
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
    warnings_.push_back({job.origin.location(), fmt::format("job {}: {}", job.id.text(), fault)});
  }

  const config::Policy& policy_;
  AdCursor ad_;
  RequestedSlot slot_;
  classad::Evaluator weigher_;  // The cursor's own evaluator is at work inside this one's calls.
  IdleJobs::Queues queues_;
  Warnings warnings_;
  std::vector<std::size_t> timed_;

  // Of the job before.
  bool findings_stand_ = false;
  std::uint64_t kin_ = 0;
  std::vector<IdleJob>* queue_ = nullptr;
  double demand_ = 0;
};

bool queues_before(const IdleJob& a, const IdleJob& b) {
  if (a.priority != b.priority) return a.priority > b.priority;
  if (a.queued_at != b.queued_at) return a.queued_at < b.queued_at;
  if (a.cluster != b.cluster) return a.cluster < b.cluster;
  return a.proc != b.proc ? a.proc < b.proc : a.queued.job->id.schedd < b.queued.job->id.schedd;
}

// Both are in queue order.
void merge_into(std::vector<IdleJob>& queue, std::vector<IdleJob>& more) {
  if (queue.empty()) return queue.swap(more);
  const auto seam = queue.insert(queue.end(), more.begin(), more.end());
  const auto first = std::upper_bound(queue.begin(), seam, more.front(), queues_before);
  std::inplace_merge(first, seam, queue.end(), queues_before);
}

}  // namespace

std::string with_domain(std::string_view name, std::string_view domain) {
  if (domain.empty() || name.find('@') != std::string_view::npos) return std::string(name);
  return fmt::format("{}@{}", name, domain);
}

std::vector<std::size_t> IdleJobs::read(std::size_t count,
                                        const std::function<QueuedJob(std::size_t)>& job_at,
                                        const Reading& reading) {
  std::vector<std::optional<JobReader>> readers(reading.threads);
  for_each_range(count, reading.threads, kJobsPerThread,
                 [&](unsigned worker, std::size_t begin, std::size_t end) {
                   JobReader& reader = readers[worker].emplace(reading);
                   for (std::size_t n = begin; n < end; ++n) {
                     if (n + kAdsAhead < end) prefetch(job_at(n + kAdsAhead).job->ad.own());
                     reader.read(job_at(n), jobs_read_ + n);
                   }
                   for (auto& [submitter, queue] : reader.queues()) {
                     if (!std::ranges::is_sorted(queue, queues_before)) {
                       std::ranges::stable_sort(queue, queues_before);
                     }
                   }
                 });
  jobs_read_ += count;

  std::vector<std::size_t> timed;
  for (std::optional<JobReader>& reader : readers) {
    if (!reader) continue;
    for (auto& [submitter, more] : reader->queues()) {
      Queues::value_type& queue = *queues_.try_emplace(submitter).first;
      for (const IdleJob& idle : more) {
        if (idle.queued.place >= queue_at_.size()) queue_at_.resize(idle.queued.place + count);
        queue_at_[idle.queued.place] = &queue;
      }
      merge_into(queue.second, more);
    }
    reading.warnings.insert(reading.warnings.end(), reader->warnings().begin(),
                            reader->warnings().end());
    timed.insert(timed.end(), reader->timed().begin(), reader->timed().end());
    names_.add(reader->names());
  }
  return timed;
}

void IdleJobs::forget(std::span<const std::size_t> places) {
  std::set<Queues::value_type*> shortened;
  for (const std::size_t place : places) {
    if (place < queue_at_.size()) shortened.insert(std::exchange(queue_at_[place], nullptr));
  }
  shortened.erase(nullptr);
  for (Queues::value_type* queue : shortened) {
    std::erase_if(queue->second,
                  [&](const IdleJob& idle) { return !queue_at_[idle.queued.place]; });
    if (queue->second.empty()) queues_.erase(queues_.find(queue->first));
  }
}

}  // namespace parley::negotiator
