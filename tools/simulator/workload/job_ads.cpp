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
  static const std::array traces{names().remote_host,    names().last_remote_host,
                                 names().job_start_date, names().job_current_start_date,
                                 Name("LastMatchTime"),  Name("JobRunCount")};
  static const std::array counts{names().num_job_starts, names().remote_wall_clock_time,
                                 names().completion_date};
  for (const Name name : traces) {
    if (job.find(name) != nullptr) live::unset(job, name);
  }
  for (const Name name : counts) {
    if (job.find(name) != nullptr) job.set(name, integer(0));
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
  forget_past_runs(job);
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
