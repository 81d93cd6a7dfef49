#include "tools/simulator/workload/job_ads.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/parse.h"
#include "collector/live/ads.h"
#include "collector/live/slot_ads.h"
#include "collector/protocol.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/resources.h"
#include "tools/simulator/workload/workload.h"

namespace parley::simulator {
namespace {

using classad::Ad;
using classad::Expr;
using classad::Name;
using live::integer;
using live::names;
using live::text;
using negotiator::attr;

constexpr std::int64_t kVanillaUniverse = 5;

Name max_runtime_name() {
  static const Name name("MaxRuntime");
  return name;
}

Expr status_literal(protocol::JobStatus status) { return integer(static_cast<int>(status)); }

// Of all that a run leaves in an ad, these are what matching and placement are apt to read.
void forget_past_runs(Ad& job) {
  static const std::array traces{names().remote_host,         names().last_remote_host,
                                 names().job_start_date,      names().job_current_start_date,
                                 Name("LastMatchTime"),       Name("JobRunCount"),
                                 Name("MemoryUsage"),         Name("ResidentSetSize"),
                                 Name("ResidentSetSize_RAW"), Name("ProportionalSetSizeKb"),
                                 Name("CpusUsage"),           Name("GPUsUsage")};
  static const std::array counts{names().num_job_starts, names().remote_wall_clock_time,
                                 names().completion_date};
  for (const Name name : traces) {
    if (job.find(name) != nullptr) live::unset(job, name);
  }
  for (const Name name : counts) {
    if (job.find(name) != nullptr) job.set(name, integer(0));
  }
}

std::optional<double> figure_in(const Ad& job, Name name, classad::Evaluator& evaluator) {
  return evaluator.attribute(name, job).number();
}

// Until a run measures them, these are estimated from the job's files, in KB.
void restore_estimated_sizes(Ad& job, classad::Evaluator& evaluator) {
  static const std::array images{Name("ImageSize"), Name("ImageSize_RAW")};
  static const std::array disks{Name("DiskUsage"), Name("DiskUsage_RAW")};
  static const Name executable("ExecutableSize");
  static const Name input("TransferInputSizeMB");
  const double image = figure_in(job, executable, evaluator).value_or(1);
  const double disk = image + 1024 * figure_in(job, input, evaluator).value_or(0);
  for (const auto& [sizes, estimate] : {std::pair(images, image), std::pair(disks, disk)}) {
    for (const Name name : sizes) {
      if (job.find(name) != nullptr) job.set(name, negotiator::amount_literal(estimate));
    }
  }
}

// A request may be a formula of what earlier runs used. A job that started once was matched with
// its value at submission; for any other, what its last slot provided is the best record.
void rewind_to_submission(Ad& job, classad::Evaluator& evaluator) {
  static const std::array requests{Name("RequestCpus"), Name("RequestMemory"), Name("RequestDisk"),
                                   Name("RequestGPUs")};
  static const std::array provided{Name("CpusProvisioned"), Name("MemoryProvisioned"),
                                   Name("DiskProvisioned"), Name("GPUsProvisioned")};
  std::array<std::optional<double>, requests.size()> at_end;
  std::ranges::transform(requests, at_end.begin(),
                         [&](Name request) { return figure_in(job, request, evaluator); });
  const bool started_once = live::integer_in(job, names().num_job_starts) == 1;
  forget_past_runs(job);
  restore_estimated_sizes(job, evaluator);

  for (std::size_t i = 0; i < requests.size(); ++i) {
    const std::optional<double> at_first = figure_in(job, requests[i], evaluator);
    if (at_first == at_end[i] || (at_first && started_once)) continue;
    std::optional<double> matched = figure_in(job, provided[i], evaluator);
    if (!matched && !at_first) matched = at_end[i];
    if (matched) job.set(requests[i], negotiator::amount_literal(*matched));
  }
}

// As in a submitted job, a request that every machine meets has no clause.
Expr requirements_for_room(const Ad& job) {
  struct Need {
    Name request;
    Expr clause;
    double met_everywhere;
  };
  const auto need = [](std::string_view resource, double met_everywhere) {
    return Need{Name(fmt::format("Request{}", resource)),
                classad::parse_expression(fmt::format("TARGET.{0} >= Request{0}", resource),
                                          classad::Syntax::new_style),
                met_everywhere};
  };
  static const std::array needs{need("Cpus", 1), need("Memory", 0), need("Disk", 0),
                                need("GPUs", 0)};
  // By the set of needs, one bit each. Jobs that share a tree are compared at once.
  static const auto combinations = [] {
    std::array<Expr, std::size_t{1} << needs.size()> all{live::truth(true)};
    for (std::size_t set = 1; set < all.size(); ++set) {
      std::vector<Expr> clauses;
      for (std::size_t bit = 0; bit < needs.size(); ++bit) {
        if ((set >> bit & 1) != 0) clauses.push_back(needs[bit].clause);
      }
      all[set] = chain(classad::BinaryOperator::logical_and, clauses);
    }
    return all;
  }();

  std::size_t set = 0;
  for (std::size_t bit = 0; bit < needs.size(); ++bit) {
    const Expr* request = job.find(needs[bit].request);
    if (request == nullptr) continue;
    if (request->literal() == nullptr || request->literal()->number() > needs[bit].met_everywhere) {
      set |= std::size_t{1} << bit;
    }
  }
  return combinations[set];
}

bool asks_alike(const Ad& a, const Ad& b) {
  static const std::array asked{names().owner,       names().accounting_group, names().requirements,
                                attr().request_cpus, attr().request_memory,    attr().request_disk,
                                max_runtime_name()};
  return std::ranges::all_of(asked, [&](Name name) {
    const Expr* in_a = a.find(name);
    const Expr* in_b = b.find(name);
    return in_a != nullptr && in_b != nullptr ? *in_a == *in_b : in_a == in_b;
  });
}

Ad base_for(const JobRecord& record) {
  Ad base({{names().my_type, text("Job")},
           {Name("JobUniverse"), integer(kVanillaUniverse)},
           {names().owner, text(record.owner)},
           {attr().request_cpus, negotiator::amount_literal(record.cpus)},
           {attr().request_disk, integer(0)}});
  if (!record.submitter.empty()) base.set(names().accounting_group, text(record.submitter));
  return base;
}

}  // namespace

Ad JobAdMaker::make(const JobRecord& record, const negotiator::JobId& id, std::int64_t arrival) {
  std::shared_ptr<const Ad>& base = bases_[{record.owner, record.submitter, record.cpus}];
  if (!base) base = std::make_shared<Ad>(base_for(record));
  std::vector<classad::Attribute> own;
  own.reserve(5);
  own.push_back({names().cluster_id, integer(id.cluster)});
  own.push_back({names().proc_id, integer(id.proc)});
  own.push_back({names().q_date, integer(arrival)});
  own.push_back({attr().request_memory, negotiator::amount_literal(std::ceil(record.memory_mb))});
  if (record.max_runtime) own.push_back({max_runtime_name(), integer(*record.max_runtime)});
  return {base, std::move(own)};
}

Ad Resubmitter::as_submitted(Ad job, std::int64_t arrival) {
  classad::Evaluator evaluator(arrival);
  rewind_to_submission(job, evaluator);
  job.set(names().job_status, status_literal(protocol::JobStatus::idle));
  job.set(names().entered_current_status, integer(arrival));
  if (job.find(names().requirements) == nullptr) {
    job.set(names().requirements, requirements_for_room(job));
  }
  if (base_ && !asks_alike(*base_, job)) base_.reset();
  return live::BaseSharer().share(Ad(job.by_key()), base_);
}

Ad as_running(Ad job, std::string_view slot, std::int64_t start, std::int64_t starts) {
  job.set(names().job_status, status_literal(protocol::JobStatus::running));
  job.set(names().entered_current_status, integer(start));
  job.set(names().remote_host, text(slot));
  job.set(names().job_current_start_date, integer(start));
  job.set(names().num_job_starts, integer(starts));
  return job;
}

Ad as_requeued(Ad job, std::string_view slot, std::int64_t now, std::int64_t starts) {
  job.set(names().entered_current_status, integer(now));
  job.set(names().last_remote_host, text(slot));
  job.set(names().num_job_starts, integer(starts));
  return job;
}

std::optional<std::int64_t> declared_run_time(const Ad& job, classad::Evaluator& evaluator) {
  const double seconds = evaluator.attribute(max_runtime_name(), job).number().value_or(0);
  if (!(seconds > 0 && seconds < kLatestTime)) return std::nullopt;
  return static_cast<std::int64_t>(std::ceil(seconds));
}

}  // namespace parley::simulator
