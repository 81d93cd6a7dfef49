#include "negotiator/placement/eligibility.h"

#include <algorithm>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

HostSet hosts_meeting(Matching& matching, Formula& truth, ShapeId shape,
                      std::span<const StateId> states) {
  // Most clauses read no resource, so that the hosts as they are stand for the emptied ones.
  matching.memo.prepare(truth, shape, matching.placement.topology().hosts());
  HostSet hosts(matching.pool.slots.size());
  for (const StateId state : states) {
    hosts[matching.states.slot_of(state)] = matching.memo.get(truth, shape, state) != 0;
  }
  return hosts;
}

}  // namespace

const HostSet& Eligibility::intern(HostSet hosts) { return *sets_.insert(std::move(hosts)).first; }

const HostSet& Eligibility::all_hosts() {
  if (all_ != nullptr) return *all_;
  HostSet hosts(matching_.pool.slots.size());
  for (const SlotId host : matching_.placement.topology().hosts()) {
    hosts.set(host);
    emptied_.push_back(matching_.states.emptied(host));
  }
  return *(all_ = &intern(std::move(hosts)));
}

const HostSet& Eligibility::with_key(classad::Name key) {
  const HostSet*& known = by_key_[key.key()];
  if (known != nullptr) return *known;
  const Domains& domains = matching_.placement.topology().domains(key);
  HostSet hosts(domains.of.size());
  for (SlotId slot = 0; slot < domains.of.size(); ++slot) hosts[slot] = domains.of[slot] != kNone;
  return *(known = &intern(std::move(hosts)));
}

// Empty if the comparison cannot tell for some host.
std::optional<HostSet> Eligibility::hosts_within(const Comparison& comparison, ShapeId shape) {
  const auto [measures, added] = measures_.try_emplace(comparison.measure);
  for (std::size_t i = 0; added && i < emptied_.size(); ++i) {
    measures->second.push_back(matching_.memo.get(*comparison.measure, kNone, emptied_[i]));
  }
  const double bound = comparison.sign * matching_.memo.get(*comparison.bound, shape, kNone);
  const std::span<const SlotId> all = matching_.placement.topology().hosts();
  HostSet hosts(matching_.pool.slots.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (std::isnan(measures->second[i])) return std::nullopt;
    hosts[all[i]] = comparison.figure(measures->second[i]) >= bound;
  }
  return hosts;
}

const HostSet& Eligibility::accepted_by(ShapeId shape) {
  HostSet accepted = all_hosts();
  for (const Clause* clause : matching_.clauses.of_job(shape)) {
    const auto key = [&](const Formula& decider) {
      return std::pair(clause->id, decider.jobs->class_of(shape));
    };
    const auto sift_by = [&](const Formula& decider, const auto& find_hosts) {
      if (!by_clause_.contains(key(decider))) {
        std::optional<HostSet> hosts = find_hosts();
        if (!hosts) return false;
        // Those evaluations may have read more of the job, which changes the key.
        by_clause_[key(decider)] = &intern(std::move(*hosts));
      }
      accepted &= *by_clause_[key(decider)];
      return true;
    };
    // Jobs with requests of their own share the measures, but no evaluation of the whole clause.
    const bool compared = std::ranges::any_of(clause->comparisons, [&](const Comparison& each) {
      return !std::isnan(matching_.memo.get(*each.bound, shape, kNone)) &&
             sift_by(*each.bound, [&] { return hosts_within(each, shape); });
    });
    if (compared) continue;
    sift_by(*clause->truth,
            [&] { return hosts_meeting(matching_, *clause->truth, shape, emptied_); });
  }
  return intern(std::move(accepted));
}

const HostSet& Eligibility::for_spread(const Applicant& job, const config::Spread& spread) {
  HostSet hosts = spread.honors_requirements ? accepted_by(job.shape) : all_hosts();
  for (const config::Spread& other : job.terms.wishes.spread) {
    if (other.hard == spread.hard && !other.skips_missing_key) hosts &= with_key(other.key);
  }
  Topology& topology = matching_.placement.topology();
  if (spread.honors_taints && topology.any_taints()) {
    for (const SlotId host : topology.hosts()) {
      const auto& taints = topology.taint_sets()[topology.taint_set_of(host)];
      if (blocking_taint(taints, job.terms.wishes.tolerations) != nullptr) hosts.reset(host);
    }
  }
  return intern(std::move(hosts));
}

std::size_t Eligibility::domains_among(const HostSet& hosts, const Domains& domains) {
  const auto [known, added] = domain_counts_.try_emplace({&hosts, &domains});
  if (!added) return known->second;
  HostSet seen(domains.values.size());
  for (std::size_t host = hosts.find_first(); host != HostSet::npos; host = hosts.find_next(host)) {
    if (domains.of[host] != kNone) seen.set(domains.of[host]);
  }
  return known->second = seen.count();
}

}  // namespace parley::negotiator
