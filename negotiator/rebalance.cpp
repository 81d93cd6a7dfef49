#include "negotiator/rebalance.h"

#include <algorithm>
#include <map>
#include <set>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/format.h>

#include "classad/unparse.h"
#include "negotiator/cycle/matches.h"
#include "negotiator/placement/dismissals.h"
#include "negotiator/placement/spread_count.h"
#include "negotiator/pool/assemble.h"
#include "negotiator/pool/attributes.h"

namespace parley::negotiator {
namespace {

// The running jobs, and an idle double of each that might be moved. The negotiator's own search
// then says where it could start again.
std::vector<Job> with_doubles(const Pool& pool) {
  boost::unordered_flat_set<ClusterKey> unsettled;
  for (const QueuedJob& idle : pool.jobs) unsettled.insert(cluster_of(*idle.job));
  std::vector<Job> jobs;
  for (const RunningJob& running : pool.running->all()) {
    const Job& job = *running.queued.job;
    const Terms* terms = running.queued.terms;
    jobs.push_back(job);
    if (terms == nullptr || terms->wishes.spread.empty() || unsettled.contains(cluster_of(job)))
      continue;
    jobs.push_back(job);
    jobs.back().ad.erase(attr().job_status);
  }
  return jobs;
}

std::string domain_name(const classad::Value& value) {
  return value.is(classad::Type::string)
             ? std::string(value.as_string())
             : classad::unparse(classad::Expr(value), classad::Syntax::old_style);
}

class Rebalancer {
 public:
  Rebalancer(const Pool& pool, const Reading& reading, const RebalanceOptions& options)
      : matching_(pool, {}, reading, available_instruction_sets().back()),
        placement_(matching_.placement),
        queues_(matching_, 1),
        classes_(pool, reading, placement_.residents()),
        options_(options) {
    for (JobIndex job = 0; job < pool.jobs.size(); ++job)
      doubles_.emplace(pool.jobs[job].job->id, job);
    for (const Resident& resident : placement_.residents().all()) {
      if (!resident.present) unsettled_.insert(cluster_of(*resident.job));
    }
    running_ = static_cast<ResidentId>(placement_.residents().all().size());
  }

  Rebalancing run() && {
    for (ResidentId id = 0; id < running_; ++id) {
      const Resident& resident = placement_.residents()[id];
      if (!has_double(resident) || !resident.present) continue;
      for (const config::Spread& spread : resident.terms->wishes.spread) {
        if (spread.hard || options_.soft_too) mend(resident, spread);
      }
    }
    return std::move(result_);
  }

 private:
  using Load = std::pair<std::int32_t, DomainId>;

  bool has_double(const Resident& resident) const {
    return doubles_.contains(resident.job->id) && !unsettled_.contains(cluster_of(*resident.job));
  }

  SubmitterId submitter_of(JobIndex job) const {
    const auto& all = matching_.pool.submitters;
    return static_cast<SubmitterId>(std::ranges::upper_bound(all, job, {}, &Submitter::end_job) -
                                    all.begin());
  }

  // Asks about the job's double until the answer holds for its whole shape.
  template <typename Ask>
  auto about(const Resident& resident, Ask ask) {
    const JobIndex job = doubles_.at(resident.job->id);
    const SubmitterId submitter = submitter_of(job);
    while (true) {
      auto answer = ask(job, matching_.shapes.shape_of(job, submitter));
      if (!queues_.refine_shapes(submitter)) return answer;
    }
  }

  void mend(const Resident& owner, const config::Spread& spread) {
    const SpreadCount count = about(owner, [&](JobIndex, ShapeId shape) {
      return SpreadCount(placement_.applicant(shape), spread);
    });
    if (!seen_.emplace(&count.tally, spread.max_skew).second) return;
    const std::vector<Load> before = loads(count.tally);
    const auto is_even = [&](const std::vector<Load>& now) {
      return now.empty() || now.back().first - now.front().first <= spread.max_skew;
    };
    if (is_even(before)) return;
    while (!is_even(loads(count.tally)) && move_one(count)) {
    }

    Imbalance imbalance{owner.job->id.text(),
                        std::string(owner.job->id.schedd),
                        std::string(spread.key.text()),
                        spread.max_skew,
                        {},
                        is_even(loads(count.tally))};
    const std::vector<std::int32_t> after = count.tally.by_domain();
    for (const auto& [jobs, domain] : before) {
      imbalance.domains.push_back(
          {domain_name(count.tally.domains->values[domain]), jobs, after[domain]});
    }
    std::ranges::sort(imbalance.domains, {}, &Imbalance::Domain::name);
    result_.imbalances.push_back(std::move(imbalance));
  }

  // Of the eligible domains, the emptiest first.
  std::vector<Load> loads(const Tally& tally) {
    const std::vector<std::int32_t> counts = tally.by_domain();
    std::vector<bool> listed(counts.size());
    std::vector<Load> all;
    for (const SlotId host : placement_.topology().hosts()) {
      const DomainId domain = tally.domains->of[host];
      if (!tally.counts_at(host) || listed[domain]) continue;
      listed[domain] = true;
      all.emplace_back(counts[domain], domain);
    }
    std::ranges::sort(all);
    return all;
  }

  bool move_one(const SpreadCount& count) {
    const std::vector<Load> all = loads(count.tally);
    const double mean = count.tally.total / static_cast<double>(all.size());
    const std::vector<std::int32_t> counts = count.tally.by_domain();
    for (auto from = all.rbegin(); from != all.rend() && from->first == all.back().first; ++from) {
      for (const ResidentId id : movable_in(count, from->second)) {
        // A domain that would then be as full as this one is now gains nothing.
        for (auto to = all.begin(); to->first < mean && to->first + 1 < from->first;
             to = std::ranges::upper_bound(all, Load{to->first, kNone})) {
          const auto wanted = [&](SlotId host) {
            return count.tally.counts_at(host) &&
                   counts[count.tally.domains->of[host]] == to->first;
          };
          if (try_to_move(id, wanted, *count.tally.domains)) return true;
        }
      }
    }
    return false;
  }

  // Those that most machines would take come first, then the low classes, then the youngest.
  std::vector<ResidentId> movable_in(const SpreadCount& count, DomainId domain) {
    std::vector<std::tuple<std::int64_t, std::int32_t, double, ResidentId>> ranked;
    for (const ResidentId id : count.circle.members) {
      const Resident& job = placement_.residents()[id];
      if (!count.tally.counts_at(job.host) || count.tally.domains->of[job.host] != domain ||
          !may_go(id))
        continue;
      const std::size_t choice = about(job, [&](JobIndex, ShapeId shape) {
        return placement_.eligibility().accepted_by(shape).count();
      });
      const bool tied = !job.terms->wishes.preferred_machines.empty();
      ranked.emplace_back(tied ? 0 : -static_cast<std::int64_t>(choice), job.terms->priority,
                          -job.started.value_or(0), id);
    }
    std::ranges::sort(ranked);
    std::vector<ResidentId> ids(ranked.size());
    std::ranges::transform(ranked, ids.begin(),
                           [](const auto& entry) { return std::get<3>(entry); });
    return ids;
  }

  DomainId machine_of(const Resident& resident) {
    return placement_.topology().domains(attr().machine).of[resident.host];
  }

  bool may_go(ResidentId id) {
    const Resident& job = placement_.residents()[id];
    if (id >= running_ || !job.present || !has_double(job)) return false;
    const auto below = [](std::size_t count, std::optional<std::size_t> cap) {
      return !cap || count < *cap;
    };
    return !job.terms->critical && !job.terms->wishes.daemon && job.terms->wishes.gang_size == 1 &&
           classes_.budget_left(id).value_or(1) > 0 &&
           below(result_.dismissals.size(), options_.most) &&
           below(by_machine_[machine_of(job)], options_.most_per_machine) &&
           below(by_group_[job.group], options_.most_per_group);
  }

  // Its room is not offered to others, as it may take a while to leave.
  void set_gone(ResidentId id, bool gone) {
    placement_.set_present(id, !gone);
    const SlotId claim = placement_.residents()[id].claim;
    if (claim == kNone) return;
    const Victim victim{claim, matching_.pool.slots[claim].holder,
                        matching_.pool.slots[claim].weight};
    matching_.shares.charge(victim.holder, gone ? -victim.weight : victim.weight);
    matching_.limits.take(ConcurrencyLimits::kNoLimits, {&victim, 1}, gone ? 1 : -1);
  }

  bool try_to_move(ResidentId id, const std::function<bool(SlotId)>& wanted,
                   const Domains& domains) {
    const Resident& job = placement_.residents()[id];
    set_gone(id, true);
    const std::optional<Choice> choice = about(job, [&](JobIndex twin, ShapeId shape) {
      std::optional<Offer> offer =
          queues_.finder().search_free_room(shape, {.wanted = wanted}).offer;
      return offer ? std::optional(Choice{shape, twin, std::move(*offer)}) : std::nullopt;
    });
    if (!choice) {
      set_gone(id, false);
      return false;
    }
    apply_match(matching_, *choice);
    classes_.note_leaving(id, 1);
    ++by_machine_[machine_of(job)];
    ++by_group_[job.group];
    const auto name_at = [&](SlotId host) { return domain_name(domains.values[domains.of[host]]); };
    result_.dismissals.push_back(dismissal_of(
        matching_, job,
        fmt::format("its spread by {} needs it to move from {} to {}", domains.key.text(),
                    name_at(job.host), name_at(choice->offer.slot))));
    return true;
  }

  Matching matching_;
  Placement& placement_;
  JobQueues queues_;
  Classes classes_;  // for the budgets, which a pool with no classes has too
  const RebalanceOptions& options_;
  std::map<JobId, JobIndex> doubles_;
  boost::unordered_flat_set<ClusterKey> unsettled_;
  ResidentId running_ = 0;  // the residents before it ran when the pass began
  std::set<std::pair<const Tally*, std::int32_t>> seen_;
  std::map<DomainId, std::size_t> by_machine_;
  std::map<config::GroupId, std::size_t> by_group_;
  Rebalancing result_;
};

}  // namespace

Rebalancing rebalance(const Snapshot& snapshot, const config::Policy& policy, std::int64_t now,
                      const RebalanceOptions& options) {
  Warnings warnings;
  const std::vector<Job> jobs = with_doubles(read_pool(snapshot, {policy, now, 1, warnings}));
  Warnings repeated;
  const Reading reading{policy, now, 1, repeated, &snapshot.commitments};
  const Pool pool = read_pool({snapshot.machines, jobs}, reading);
  Rebalancing result = Rebalancer(pool, reading, options).run();
  result.warnings = std::move(warnings);
  return result;
}

}  // namespace parley::negotiator
