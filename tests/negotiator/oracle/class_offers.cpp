// The part of Search that is about priority classes.

#include <algorithm>
#include <tuple>

#include "tests/negotiator/oracle/offers.h"

namespace parley::negotiator::oracle {

config::PriorityClass Search::class_of(std::size_t claim) const {
  if (const Guest* guest = guest_in(outlook_.guests, claim)) return guest->priority_class;
  const config::Placement& knobs = *policy_.placement;
  auto id = knobs.find_class(read_.text("PriorityClass", slots_[claim].ad));
  if (!id) id = knobs.default_class;
  return id ? knobs.classes[*id] : config::PriorityClass{};
}

bool Search::is_in_own_group(std::size_t claim) const {
  return policy_.group_of(slots_[claim].holding.submitter) == outlook_.job.group;
}

bool Search::is_untouchable(std::size_t claim) const {
  const Asker& taker = outlook_.job;
  const Guest* guest = guest_in(outlook_.guests, claim);
  return slots_[claim].status != Slot::Status::preemptible || !taker.priority_class.preempts ||
         (taker.wishes.gang_size > 1 && guest != nullptr && guest->shares_cluster_with(taker));
}

bool Search::outclasses_job(std::size_t claim) const {
  const config::PriorityClass held = class_of(claim);
  return held.priority > outlook_.job.priority() && (held.critical || is_in_own_group(claim));
}

double Search::age_of(std::size_t claim) const {
  const Guest* guest = guest_in(outlook_.guests, claim);
  const double start = guest != nullptr ? read_.number("JobCurrentStartDate", guest->job->ad) : 0;
  return start > 0 ? static_cast<double>(outlook_.pool.now) - start
                   : read_.number("TotalJobRunTime", slots_[claim].ad);
}

Victims Search::lower_classes_on(std::size_t host) const {
  Victims claims;
  for (const std::size_t claim :
       slots_[host].is_carvable() ? slots_[host].children : std::vector{host}) {
    const Ad& ad = slots_[claim].ad;
    if (!is_untouchable(claim) && class_of(claim).priority < outlook_.job.priority() &&
        (pass_ == Pass::critical || is_in_own_group(claim)) &&
        read_.number("Rank", ad, &job_) >= read_.number("CurrentRank", ad)) {
      claims.push_back({claim, accountant::EvictionRule::priority_class});
    }
  }
  std::ranges::sort(claims, std::greater(), [&](Victim claim) {
    return std::tuple(class_of(claim.slot).priority, age_of(claim.slot), claim.slot);
  });
  return claims;
}

std::set<std::size_t> Search::past_their_budget(const Victims& claims) const {
  Guests guests = outlook_.guests;
  std::set<std::size_t> past;
  for (const Victim claim : claims) {
    const Guest* guest = guest_in(guests, claim.slot);
    if (guest == nullptr || !guest->wishes.disruption_budget) continue;
    evict_guest(guests, claim.slot);
    const auto leaving = std::ranges::count_if(guests, [&](const Guest& other) {
      return other.leaving && other.shares_cluster_with(*guest);
    });
    if (leaving > *guest->wishes.disruption_budget) past.insert(claim.slot);
  }
  return past;
}

std::optional<std::pair<Search::Harm, Offer>> Search::class_offer_of(std::size_t host) const {
  Victims victims = lower_classes_on(host);
  if (victims.empty() || !allowed(host, victims)) return std::nullopt;

  const std::set<std::size_t> past = past_their_budget(victims);
  Victims to_restore = victims;
  std::stable_partition(to_restore.begin(), to_restore.end(),
                        [&](Victim claim) { return past.contains(claim.slot); });
  for (const Victim claim : to_restore) {
    Victims fewer = victims;
    std::erase_if(fewer, [&](Victim other) { return other.slot == claim.slot; });
    if (!fewer.empty() && allowed(host, fewer)) victims = fewer;
  }

  double violations = 0;
  double sum = 0;
  for (const Victim victim : victims) {
    violations += past.contains(victim.slot) ? 1 : 0;
    sum += class_of(victim.slot).priority + 0x1p31;
  }
  const std::size_t top = victims.front().slot;
  return std::pair(Harm{violations, static_cast<double>(class_of(top).priority), sum,
                        static_cast<double>(victims.size()), age_of(top)},
                   *allowed(host, victims));
}

std::optional<Offer> Search::best_by_class() const {
  std::optional<std::pair<Harm, Offer>> best;
  for (const std::size_t host : hosts_among(slots_)) {
    auto found = class_offer_of(host);
    if (found && (!best || found->first < best->first)) best = std::move(found);
  }
  return best ? std::optional(best->second) : std::nullopt;
}

}  // namespace parley::negotiator::oracle
