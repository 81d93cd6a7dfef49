#include "negotiator/search/eviction_rules.h"

#include <algorithm>

#include "negotiator/pool/attributes.h"
#include "negotiator/share/fairness.h"

namespace parley::negotiator {
namespace {

template <typename Compare>
Formula& rank_comparison(Memo& memo, const char* text, Compare compare) {
  return memo.custom(text, Sight::both, [compare](Pair& pair) {
    const auto rank = [&](classad::Name name) {
      const classad::Expr* expr = pair.ad(Side::machine).find(name);
      return expr != nullptr ? number_for(pair.value(*expr, Side::machine), Meaning::rank) : 0;
    };
    const double of_job = rank(attr().rank);
    return compare(of_job, rank(attr().current_rank)) ? 1.0 : 0.0;
  });
}

}  // namespace

EvictionRules::EvictionRules(Matching& matching) : matching_(matching) {
  Clauses& clauses = matching.clauses;
  Clause* above =
      clauses.gate(rank_comparison(matching.memo, "Rank > CurrentRank", std::greater()));
  Clause* equal =
      clauses.gate(rank_comparison(matching.memo, "Rank == CurrentRank", std::equal_to()));
  Conjunction by_priority = clauses.gate(matching.policy.preemption_requirements.value);
  by_priority.push_back(equal);
  gates_[static_cast<std::size_t>(EvictionRule::rank)] = {above};
  gates_[static_cast<std::size_t>(EvictionRule::reclaim)] = {equal};
  gates_[static_cast<std::size_t>(EvictionRule::priority)] = by_priority;
}

bool EvictionRules::shares_permit(EvictionRule rule, EvictionAttempt& attempt, double cost,
                                  const Victim& victim, Victims earlier) const {
  if (rule == EvictionRule::rank) return true;
  if (attempt.pass != Pass::preemption) return false;
  if (rule == EvictionRule::reclaim && !matching_.policy.group_reclaim.value) return false;

  const Fairness move = judge_move(matching_.shares, matching_.shapes[attempt.shape].submitter,
                                   cost, victim, earlier);
  if (!move.fair || (rule == EvictionRule::reclaim && !move.reclaims)) return false;
  if (!move.spared || !attempt.spares) return true;
  attempt.spared_some = true;
  return false;
}

std::optional<EvictionRule> EvictionRules::rule_for(EvictionAttempt& attempt, double cost,
                                                    const Victim& victim, Victims earlier,
                                                    bool only_reclaim) {
  for (const auto rule : {EvictionRule::rank, EvictionRule::reclaim, EvictionRule::priority}) {
    if (only_reclaim && rule != EvictionRule::reclaim) continue;
    if (matching_.placement.shields(victim.slot, attempt.shape, rule)) continue;
    if (!shares_permit(rule, attempt, cost, victim, earlier)) continue;
    matching_.ads.assume_gone(earlier);
    const bool holds = !matching_.clauses.first_denial(gate(rule), attempt.shape, victim.slot);
    matching_.ads.assume_gone({});
    if (holds) return rule;
  }
  return std::nullopt;
}

std::optional<Price> EvictionRules::price_without(const EvictionAttempt& attempt, SlotId host,
                                                  Victims victims) {
  SlotStates& states = matching_.states;
  StateId state = states.tentative(host);
  const bool carvable = matching_.pool.slots[host].carvable;
  if (carvable) {
    Amounts room = states.amounts(state);
    for (const Victim& victim : victims) add_to(room, matching_.pool.amounts[victim.slot]);
    if (!covers(room, matching_.pricing.need(attempt.shape).piece)) return std::nullopt;
    if (!victims.empty()) state = states.with(host, room);
  }
  std::optional<Price> price = matching_.pricing.price(attempt.shape, state);
  const bool allowed =
      price &&
      !matching_.obstacle(attempt.pass, attempt.shape, price->cost, price->limits, victims) &&
      (!carvable || !matching_.clauses.first_denial(attempt.shape, state)) &&
      !matching_.placement.refuses(attempt.shape, {host, victims});
  return allowed ? price : std::nullopt;
}

bool EvictionRules::is_evictable(SlotId slot) const {
  return matching_.pool.slots[slot].availability == Availability::evictable &&
         matching_.states.tentative(slot) != kNone;
}

bool EvictionRules::machine_prefers_claim(ShapeId shape, SlotId slot) {
  return matching_.clauses.first_denial(gate(EvictionRule::reclaim), shape, slot) &&
         matching_.clauses.first_denial(gate(EvictionRule::rank), shape, slot);
}

bool EvictionRules::is_out_of_reach(ShapeId shape, SlotId parent) {
  SlotStates& states = matching_.states;
  Amounts most = states.amounts(states.tentative(parent));
  for (const SlotId child : matching_.pool.family_of(parent).children) {
    if (is_evictable(child)) add_to(most, matching_.pool.amounts[child]);
  }
  if (!covers(most, matching_.pricing.need(shape).piece)) return true;
  const auto denial = matching_.clauses.first_denial(shape, states.with(parent, most));
  return denial && !denial->is_changing() && !denial->yields_to_carving();
}

bool EvictionRules::is_allowed_as_it_is(const EvictionAttempt& attempt, SlotId parent) {
  return price_without(attempt, parent, {}).has_value();
}

std::optional<Offer> EvictionRules::offer_for(EvictionAttempt& attempt, SlotId host,
                                              const VictimList& victims, bool only_reclaim) {
  std::optional<Price> price = price_without(attempt, host, view(victims));
  if (!price) return std::nullopt;
  Offer offer{host, std::move(*price), {}, victims};
  for (std::size_t i = 0; i < victims.size(); ++i) {
    const auto rule =
        rule_for(attempt, offer.price.cost, victims[i], view(victims).first(i), only_reclaim);
    if (!rule) return std::nullopt;
    offer.rules.push_back(*rule);
  }
  offer.key = matching_.ranking.key_of(attempt.shape, victims.front().slot, true);
  return offer;
}

std::optional<Offer> EvictionRules::evict_one(EvictionAttempt& attempt, SlotId slot) {
  const SlotId host = matching_.placement.topology().host_of(slot);
  return offer_for(attempt, host, {victim(slot)}, false);
}

bool EvictionRules::allows_several(Pass pass) const {
  return matching_.policy.allow_pslot_preemption.value ||
         (matching_.policy.group_reclaim.value && pass == Pass::preemption);
}

std::vector<SlotId> EvictionRules::claims_in_rank_order(ShapeId shape, SlotId parent) {
  std::vector<std::pair<double, SlotId>> ranked;
  for (const SlotId child : matching_.pool.family_of(parent).children) {
    if (is_evictable(child)) {
      ranked.emplace_back(-matching_.ranking.preemption_rank(shape, child), child);
    }
  }
  std::ranges::sort(ranked);
  std::vector<SlotId> claims(ranked.size());
  std::ranges::transform(ranked, claims.begin(), &std::pair<double, SlotId>::second);
  return claims;
}

std::optional<Offer> EvictionRules::evict_several(EvictionAttempt& attempt, SlotId parent) {
  const bool only_reclaim = !matching_.policy.allow_pslot_preemption.value;
  // The true cost is not known before the victims are.
  const StateId empty = matching_.states.emptied(parent);
  const std::optional<Price> estimate = matching_.pricing.price(attempt.shape, empty);
  if (!estimate) return std::nullopt;

  VictimList victims;
  bool enough = false;
  for (const SlotId claim : claims_in_rank_order(attempt.shape, parent)) {
    if (!rule_for(attempt, estimate->cost, victim(claim), view(victims), only_reclaim)) continue;
    victims.push_back(victim(claim));
    enough = price_without(attempt, parent, view(victims)).has_value();
    if (enough) break;
  }
  if (!enough) return std::nullopt;

  for (std::size_t i = victims.size(); i-- > 0 && victims.size() > 1;) {
    VictimList others = victims;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    if (price_without(attempt, parent, view(others))) victims = std::move(others);
  }
  return offer_for(attempt, parent, victims, only_reclaim);
}

}  // namespace parley::negotiator
