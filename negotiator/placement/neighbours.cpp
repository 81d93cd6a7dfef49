#include "negotiator/placement/neighbours.h"

#include <algorithm>

#include "negotiator/pool/terms.h"

namespace parley::negotiator {

std::vector<std::int32_t> Tally::by_domain() const {
  std::vector<std::int32_t> all(domains->values.size());
  for (const auto& [domain, sum] : sums) all[domain] = sum;
  return all;
}

void Tally::add(SlotId host, std::int32_t amount) {
  const DomainId domain = domains->of[host];
  if ((sums[domain] += amount) == 0) sums.erase(domain);
  total += amount;
  ++changes;
}

Selector selector_of(const AffinityTerm& term, const classad::Scope& job, ClusterKey cluster,
                     config::GroupId group) {
  return Selector::of(term.selector, job, cluster,
                      term.any_group ? std::nullopt : std::optional(group));
}

Neighbours::Neighbours(Topology& topology, Residents& residents, const Reading& reading)
    : topology_(topology),
      residents_(residents),
      profiles_(reading.policy.placement->profiles),
      evaluator_(reading.now) {
  const auto count = static_cast<ResidentId>(residents.all().size());
  for (ResidentId id = 0; id < count; ++id) arrive(id);
}

Circle& Neighbours::circle(const Selector& selector) {
  const auto [entry, added] = circles_.try_emplace(selector);
  Circle& circle = entry->second;
  if (!added) return circle;
  circle.selector = &entry->first;

  const auto gather_from = [&](Bucket& bucket) {
    bucket.circles.push_back(&circle);
    for (const ResidentId id : bucket.residents) try_to_join(circle, id);
  };
  if (selector.cluster) {
    gather_from(clusters_[*selector.cluster]);
  } else if (const std::optional<Selector::Anchor> anchor = selector.anchor()) {
    Anchorage& jobs = anchorage(anchor->name);
    gather_from(jobs.by_value[anchor->value]);
    gather_from(jobs.computed);
  } else {
    gather_from(everyone_);
  }
  return circle;
}

Neighbours::Anchorage& Neighbours::anchorage(classad::Name name) {
  const auto known = std::ranges::find(anchorages_, name, &Anchorage::name);
  if (known != anchorages_.end()) return *known;
  Anchorage& added = anchorages_.emplace_back(Anchorage{name});
  for (const ResidentId id : everyone_.residents) {
    if (Bucket* bucket = bucket_in(added, residents_[id].job->ad)) bucket->residents.push_back(id);
  }
  return added;
}

Neighbours::Bucket* Neighbours::bucket_in(Anchorage& anchorage, const classad::Scope& job) {
  const classad::Expr* expr = job.find(anchorage.name);
  // A job that lacks CurrentTime, say, still has a value for it.
  if (expr == nullptr)
    return anchorage.name.keyword() == classad::Keyword::none ? nullptr : &anchorage.computed;
  return expr->literal() ? &anchorage.by_value[comparable(*expr->literal())] : &anchorage.computed;
}

std::vector<Neighbours::Bucket*> Neighbours::buckets_for(const classad::Scope& job,
                                                         ClusterKey cluster) {
  std::vector<Bucket*> buckets{&everyone_, &clusters_[cluster]};
  for (Anchorage& anchorage : anchorages_) {
    if (Bucket* bucket = bucket_in(anchorage, job)) buckets.push_back(bucket);
  }
  return buckets;
}

void Neighbours::try_to_join(Circle& circle, ResidentId id) {
  const Resident& resident = residents_[id];
  if (!circle.selector->picks(resident.job->ad, cluster_of(*resident.job), resident.group,
                              evaluator_)) {
    return;
  }
  circle.members.push_back(id);
  for (Tally& tally : circle.counts) enter(id, tally, 1);
  woken_.insert(woken_.end(), circle.sleepers.begin(), circle.sleepers.end());
  circle.sleepers.clear();
}

const Tally& Neighbours::count(Circle& circle, classad::Name key, const HostSet* hosts) {
  for (const Tally& tally : circle.counts) {
    if (tally.domains->key == key && tally.hosts == hosts) return tally;
  }
  Tally& tally = circle.counts.emplace_back(Tally{&topology_.domains(key), hosts});
  for (const ResidentId id : circle.members) enter(id, tally, 1);
  return tally;
}

void Neighbours::enter(ResidentId id, Tally& tally, std::int32_t amount) {
  const Resident& resident = residents_[id];
  if (!tally.counts_at(resident.host)) return;
  entries_[id].push_back({&tally, amount});
  if (resident.present) tally.add(resident.host, amount);
}

void Neighbours::arrive(ResidentId id) {
  entries_.resize(id + 1);
  const Job& job = *residents_[id].job;
  for (Bucket* bucket : buckets_for(job.ad, cluster_of(job))) {
    bucket->residents.push_back(id);
    for (Circle* circle : bucket->circles) try_to_join(*circle, id);
  }
  if (residents_[id].terms != nullptr) state_opinions(id);
}

void Neighbours::state_opinions(ResidentId id) {
  const Resident& resident = residents_[id];
  if (!profiles_[resident.terms->wishes.profile].weight(config::RuleKind::affinity)) return;
  for (const AffinityTerm& term : resident.terms->wishes.affinity) {
    Circle& picked =
        circle(selector_of(term, resident.job->ad, cluster_of(*resident.job), resident.group));
    if (term.repels && term.weight == 0) {
      enter(id, opinion_in(picked.barring, term.key), 1);
    } else {
      enter(id, opinion_in(picked.drawing, term.key),
            term.repels ? -term.weight : std::max(term.weight, 1));
    }
  }
}

Tally& Neighbours::opinion_in(std::list<Tally>& tallies, classad::Name key) {
  for (Tally& tally : tallies) {
    if (tally.domains->key == key) return tally;
  }
  ++opinions_;
  return tallies.emplace_back(Tally{&topology_.domains(key)});
}

void Neighbours::weigh(ResidentId id, std::int32_t times) {
  for (const Entry& entry : entries_[id])
    entry.tally->add(residents_[id].host, times * entry.amount);
}

std::vector<Circle*> Neighbours::circles_minding(const classad::Scope& job, ClusterKey cluster,
                                                 config::GroupId group) {
  std::vector<Circle*> minding;
  for (const Bucket* bucket : buckets_for(job, cluster)) {
    for (Circle* circle : bucket->circles) {
      const bool minded = !circle->barring.empty() || !circle->drawing.empty();
      if (minded && circle->selector->picks(job, cluster, group, evaluator_))
        minding.push_back(circle);
    }
  }
  return minding;
}

std::int32_t Neighbours::part_of(const Tally& tally, ResidentId id) {
  if (id == kNone || !residents_[id].present) return 0;
  std::int32_t part = 0;
  for (const Entry& entry : entries_[id]) {
    if (entry.tally == &tally) part += entry.amount;
  }
  return part;
}

}  // namespace parley::negotiator
