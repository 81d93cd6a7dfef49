#include "negotiator/search/class_evictions.h"

#include <algorithm>

#include "negotiator/pool/read_slots.h"

namespace parley::negotiator {

void ClassEvictions::Harm::add(const Claim& claim) {
  top_priority = claim.priority;
  // The offset makes every victim count for something.
  priority_sum += claim.priority + (std::int64_t{1} << 31);
  ++victims;
  oldest_on_top = claim.age;
}

ClassEvictions::Claim ClassEvictions::claim_in(SlotId slot) {
  Placement& placement = matching_.placement;
  const ResidentId id = placement.residents().in(slot);
  const std::optional<double> started =
      id != kNone ? placement.residents()[id].started : std::nullopt;
  const classad::Ad& ad = matching_.pool.slots[slot].machine->ad;
  return {slot, placement.classes()->priority_of(slot),
          started ? static_cast<double>(matching_.now) - *started
                  : run_seconds(placement.evaluator(), ad, matching_.now)};
}

const std::vector<ClassEvictions::Host>& ClassEvictions::hosts_of(BranchId branch) {
  const auto [known, added] = hosts_.try_emplace(branch);
  if (!added) return known->second;
  std::map<SlotId, std::vector<Claim>> claims;
  for (SlotId id = 0; id < matching_.pool.slots.size(); ++id) {
    const Slot& slot = matching_.pool.slots[id];
    if (slot.availability == Availability::evictable &&
        matching_.shares.is_within(matching_.shares.account(slot.holder).branch, branch)) {
      claims[matching_.placement.topology().host_of(id)].push_back(claim_in(id));
    }
  }
  for (auto& [host, on_host] : claims) {
    std::ranges::stable_sort(on_host, {},
                             [](const Claim& one) { return std::pair(one.priority, one.age); });
    known->second.push_back({host, std::move(on_host)});
  }
  return known->second;
}

// No offer on the host does less harm. Empty if there can be none.
std::optional<ClassEvictions::Harm> ClassEvictions::least_harm(const Host& host, ShapeId shape) {
  const std::int32_t priority = class_priority(matching_.shapes.terms(shape));
  if (host.claims.front().priority >= priority) return std::nullopt;
  const bool carvable = matching_.pool.slots[host.slot].carvable;
  const Amounts& need = matching_.pricing.need(shape).piece;

  // As many must go as if each were as large as the largest.
  Amounts largest(need.size());
  for (const Claim& claim : host.claims) {
    if (!carvable || claim.priority >= priority) break;
    std::ranges::transform(largest, matching_.pool.amounts[claim.slot], largest.begin(),
                           std::ranges::max);
  }
  Amounts room = carvable ? matching_.states.amounts(matching_.states.tentative(host.slot)) : need;
  Harm harm{.host = host.slot};
  for (const Claim& claim : host.claims) {
    if (claim.priority >= priority) break;
    if (matching_.states.tentative(claim.slot) == kNone) continue;
    harm.add(claim);
    if (carvable) add_to(room, largest);
    if (covers(room, need)) return harm;
  }
  return std::nullopt;
}

// The most important first.
std::vector<ClassEvictions::Claim> ClassEvictions::evictable_claims(const Host& host,
                                                                    ShapeId shape) {
  std::vector<Claim> claims(host.claims.rbegin(), host.claims.rend());
  std::erase_if(claims, [&](const Claim& claim) {
    return claim.priority >= class_priority(matching_.shapes.terms(shape)) ||
           matching_.states.tentative(claim.slot) == kNone ||
           matching_.placement.shields(claim.slot, shape, EvictionRule::priority_class) ||
           rules_.machine_prefers_claim(shape, claim.slot);
  });
  return claims;
}

// Which claims a disruption budget would not cover, if all of them went.
std::vector<bool> ClassEvictions::past_budgets(const std::vector<Claim>& claims) {
  Placement& placement = matching_.placement;
  std::map<ClusterKey, std::int32_t> leaving;
  std::vector<bool> past(claims.size());
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const ResidentId id = placement.residents().in(claims[i].slot);
    const auto left = id != kNone ? placement.classes()->budget_left(id) : std::nullopt;
    past[i] = left && ++leaving[cluster_of(*placement.residents()[id].job)] > *left;
  }
  return past;
}

std::optional<std::pair<ClassEvictions::Harm, Offer>> ClassEvictions::offer_on(
    const Host& host, const EvictionAttempt& attempt) {
  const bool carvable = matching_.pool.slots[host.slot].carvable;
  if (!carvable && matching_.clauses.first_denial(attempt.shape, host.slot)) return std::nullopt;
  const std::vector<Claim> claims = evictable_claims(host, attempt.shape);
  if (claims.empty()) return std::nullopt;

  VictimList victims;
  for (const Claim& claim : claims) victims.push_back(rules_.victim(claim.slot));
  std::optional<Price> price = rules_.price_without(attempt, host.slot, view(victims));
  if (!price) return std::nullopt;

  const std::vector<bool> past = past_budgets(claims);
  std::vector<bool> spared(claims.size());
  for (const bool breaks_budget : {true, false}) {
    for (std::size_t i = 0; i < claims.size() && victims.size() > 1; ++i) {
      if (past[i] != breaks_budget) continue;
      VictimList others = victims;
      others.erase(std::ranges::find(others, claims[i].slot, &Victim::slot));
      std::optional<Price> other_price = rules_.price_without(attempt, host.slot, view(others));
      if (!other_price) continue;
      spared[i] = true;
      victims = std::move(others);
      price = std::move(other_price);
    }
  }

  Harm harm{.host = host.slot};
  for (std::size_t i = claims.size(); i-- > 0;) {
    if (spared[i]) continue;
    harm.add(claims[i]);
    if (past[i]) ++harm.budgets_broken;
  }
  Offer offer{host.slot, std::move(*price), {}, victims};
  offer.rules.assign(victims.size(), EvictionRule::priority_class);
  return std::pair(harm, std::move(offer));
}

void ClassEvictions::search(ShapeId shape, Pass pass, Outcome& outcome) {
  const Terms* terms = matching_.shapes.terms(shape);
  if (terms != nullptr && !terms->preempts) return;
  const BranchId own = matching_.shares.account(matching_.shapes[shape].submitter).branch;
  const std::vector<Host>& hosts = hosts_of(pass == Pass::critical ? kRootBranch : own);

  std::vector<std::pair<Harm, const Host*>> bounds;
  for (const Host& host : hosts) {
    if (const auto harm = least_harm(host, shape)) bounds.emplace_back(*harm, &host);
  }
  if (!bounds.empty()) outcome.retry_after(Wait::for_eviction);

  std::optional<Harm> least;
  std::ranges::make_heap(bounds, std::greater());
  for (; !bounds.empty() && (!least || bounds.front().first < *least); bounds.pop_back()) {
    std::ranges::pop_heap(bounds, std::greater());
    auto found = offer_on(*bounds.back().second, {shape, pass});
    if (!found || (least && *least < found->first)) continue;
    least = found->first;
    outcome.offer = std::move(found->second);
  }
}

}  // namespace parley::negotiator
