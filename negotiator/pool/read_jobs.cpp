#include "negotiator/pool/read_jobs.h"

#include <algorithm>
#include <list>

#include <fmt/core.h>

#include "classad/support/parallel.h"
#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/attributes.h"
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

  void read(const Job& job) {
    ad_.move_to(job.ad);
    const bool follows_idle_job = std::exchange(last_was_idle_, false);
    if (!is_idle(job) || !ad_.satisfies(policy_.job_constraint.value)) return;

    const bool same_submitter = follows_idle_job && ad_.unchanged(attr().accounting_group) &&
                                ad_.unchanged(attr().owner) && ad_.unchanged(attr().user);
    if (!same_submitter) queue_ = queue_of_submitter();
    if (queue_ == nullptr) return warn(job, "it has no Owner or User, so it is left out");
    if (!follows_idle_job || !slot_.unchanged()) {
      demand_ = weigh(policy_, weigher_, slot_).value_or(kOddWeight);
    }
    warn_if_odd(job);
    queue_->push_back({&job, ad_.number(attr().job_prio).value_or(0),
                       ad_.number(attr().q_date).value_or(0), demand_});
    last_was_idle_ = true;
  }

  void hand_over(IdleJobs& queues, Warnings& warnings, std::vector<Name>& names) {
    queues.merge(queues_);
    for (const auto& [submitter, jobs] : queues_) {
      std::vector<IdleJob>& queue = queues[submitter];
      queue.insert(queue.end(), jobs.begin(), jobs.end());
    }
    warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
    names.insert(names.end(), ad_.names_seen().begin(), ad_.names_seen().end());
  }

 private:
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

    std::string_view name = text_of(group);
    if (name.empty()) name = text_of(owner);
    if (name.empty()) name = text_of(user).substr(0, at);
    if (name.empty()) return nullptr;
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
    const classad::Expr* cpus = ad_.find(attr().request_cpus);
    if (cpus == nullptr || cpus->literal() == nullptr || cpus->literal()->is_undefined()) return;
    const double cores = cpus->literal()->number().value_or(-1);
    if (cores == 0) warn(job, "RequestCpus is 0, so it is given and charged one core");
    if (cores < 0) warn(job, "RequestCpus is negative or no number, so no piece fits it");
  }

  void warn(const Job& job, std::string_view fault) {
    warnings_.push_back({job.origin.location(), fmt::format("job {}: {}", job.id.text(), fault)});
  }

  const config::Policy& policy_;
  AdCursor ad_;
  RequestedSlot slot_;
  classad::Evaluator weigher_;  // The cursor's own evaluator is at work inside this one's calls.
  IdleJobs queues_;
  Warnings warnings_;

  bool last_was_idle_ = false;
  std::vector<IdleJob>* queue_ = nullptr;
  double demand_ = 0;
};

bool queues_before(const IdleJob& a, const IdleJob& b) {
  if (a.priority != b.priority) return a.priority > b.priority;
  if (a.queued_at != b.queued_at) return a.queued_at < b.queued_at;
  return a.job->id < b.job->id;
}

}  // namespace

std::string with_domain(std::string_view name, std::string_view domain) {
  if (domain.empty() || name.find('@') != std::string_view::npos) return std::string(name);
  return fmt::format("{}@{}", name, domain);
}

IdleJobs read_jobs(std::span<const Job> jobs, const Reading& reading, std::vector<Name>& names) {
  std::vector<std::optional<JobReader>> readers(reading.threads);
  for_each_range(jobs.size(), reading.threads, kJobsPerThread,
                 [&](unsigned worker, std::size_t begin, std::size_t end) {
                   JobReader& reader = readers[worker].emplace(reading);
                   for (const Job& job : jobs.subspan(begin, end - begin)) reader.read(job);
                 });
  IdleJobs queues;
  for (auto& reader : readers) {
    if (reader) reader->hand_over(queues, reading.warnings, names);
  }

  std::vector<std::vector<IdleJob>*> unsorted;
  for (auto& entry : queues) unsorted.push_back(&entry.second);
  const unsigned sorters = jobs.size() > kJobsPerThread ? reading.threads : 1;
  for_each_range(unsorted.size(), sorters, 1, [&](unsigned, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) std::ranges::stable_sort(*unsorted[i], queues_before);
  });
  return queues;
}

}  // namespace parley::negotiator
