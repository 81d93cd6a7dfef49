#include "negotiator/search/finder.h"

#include <algorithm>

namespace parley::negotiator {
namespace {

// NEGOTIATOR_PRE_JOB_RANK and the job's Rank.
bool ranks_alike(const Offer& a, const Offer& b) {
  return a.key.ranks[0] == b.key.ranks[0] && a.key.ranks[1] == b.key.ranks[1];
}

std::int32_t score_of(Rule& rule, SlotId host) {
  std::int32_t score = 0;
  rule.score({&host, 1}, {&score, 1});
  return score;
}

}  // namespace

Finder::Finder(Matching& matching)
    : matching_(matching),
      orders_(matching),
      free_room_(matching, orders_),
      rules_(matching),
      claimed_room_(matching, orders_, rules_),
      class_evictions_(matching, rules_),
      candidates_(matching),
      tiers_(matching.pool.slots.size()) {}

Outcome Finder::search(ShapeId shape, Pass pass) {
  const Terms* terms = matching_.shapes.terms(shape);
  if (terms != nullptr && !terms->fault.empty()) return {};

  const Rulebook* rules = matching_.placement.rulebook(shape);
  Outcome outcome;
  if (rules != nullptr && rules->puts_free_room_first()) {
    outcome = free_room_by_merit(shape, pass, *rules);
    if (!outcome.offer) outcome = claims_by_merit(shape, pass, *rules, std::move(outcome));
  } else {
    outcome = search_by_rank(shape, pass, rules);
  }
  const bool last_resort = pass == Pass::preemption || pass == Pass::critical;
  if (!outcome.offer && last_resort && matching_.placement.classes() != nullptr) {
    class_evictions_.search(shape, pass, outcome);
  }
  if (!outcome.offer && rules != nullptr) rules->sleep(shape);
  return outcome;
}

Outcome Finder::search_free_room(ShapeId shape, Screen screen) {
  screen.rules = matching_.placement.rulebook(shape);
  return free_room_.search(shape, Pass::surplus, &screen);
}

void Finder::wake(ShapeId shape) {
  if (shape < refused_at_.size()) refused_at_[shape].reset();
}

// Free and claimed slots compete by the ranks alone; placement only screens them.
Outcome Finder::search_by_rank(ShapeId shape, Pass pass, const Rulebook* rules) {
  const auto search = [&](Screen* screen) {
    const bool refused = rules != nullptr && rules->check_job();
    Outcome outcome =
        refused ? Outcome{.wait = Wait::for_eviction} : free_room_.search(shape, pass, screen);
    if (screen != nullptr && screen->skipped) outcome.retry_after(Wait::for_eviction);
    claimed_room_.search(shape, pass, outcome, screen);
    return outcome;
  };
  if (rules == nullptr && !matching_.states.is_on_trial()) return search(nullptr);
  Screen screen{rules};
  Outcome outcome = search(&screen);
  // An image is no reason to evict anybody.
  const bool is_free = outcome.offer && outcome.offer->victims.empty();
  return with_ties_broken(std::move(outcome), screen, [&](Screen& narrowed) {
    return is_free ? free_room_.search(shape, pass, &narrowed) : search(&narrowed);
  });
}

Outcome Finder::free_room_by_merit(ShapeId shape, Pass pass, const Rulebook& rules) {
  if (shape >= refused_at_.size()) refused_at_.resize(matching_.shapes.size());
  const bool on_trial = matching_.states.is_on_trial();
  if ((!on_trial && refused_at_[shape] == evictions_) || rules.check_job())
    return {.wait = Wait::for_eviction};

  const Search search = [&](Screen& screen) {
    Outcome outcome = free_room_.search(shape, pass, &screen);
    if (outcome.offer || !screen.skipped) return outcome;
    // No cap had a part in it, so it holds in later passes too.
    if (!screen.wanted && !on_trial && outcome.wait == Wait::for_room)
      refused_at_[shape] = evictions_;
    outcome.retry_after(Wait::for_eviction);
    return outcome;
  };
  return by_merit(rules, rules.scores() ? feasible_hosts(shape, rules) : std::span<const SlotId>(),
                  search, std::nullopt);
}

// Scores here are relative to the hosts that the job would take if they were empty.
Outcome Finder::claims_by_merit(ShapeId shape, Pass pass, const Rulebook& rules, Outcome outcome) {
  const Search search = [&](Screen& screen) {
    Outcome claimed = outcome;
    claimed_room_.search(shape, pass, claimed, &screen);
    return claimed;
  };
  Screen all{&rules};
  Outcome anywhere = search_and_break_ties(all, search);
  if (!anywhere.offer || !rules.scores()) return anywhere;

  HostSet accepted = matching_.placement.eligibility().accepted_by(shape);
  accepted.set(anywhere.offer->slot);
  std::vector<SlotId> hosts;
  for (const SlotId host : matching_.placement.topology().hosts()) {
    if (accepted[host] && matching_.states.tentative(host) != kNone) hosts.push_back(host);
  }
  return by_merit(rules, hosts, search, std::move(anywhere));
}

std::span<const SlotId> Finder::feasible_hosts(ShapeId shape, const Rulebook& rules) {
  const SlotStates& states = matching_.states;
  const std::span<const SlotId> roomy = candidates_.of(shape);
  if (!states.is_on_trial() && !rules.refuses()) return roomy;

  std::vector<SlotId>& hosts = feasible_;
  hosts.assign(roomy.begin(), roomy.end());
  if (states.is_on_trial()) {
    std::erase_if(hosts, [&](SlotId host) { return states.is_tried(host); });
    for (const SlotId parent : states.tried_parents()) {
      if (candidates_.fits(shape, states.tentative(parent))) hosts.push_back(parent);
    }
  }
  if (rules.refuses())
    std::erase_if(hosts, [&](SlotId host) { return rules.check({host}).has_value(); });
  return hosts;
}

// Tries the hosts in tiers of equal merit, the best first. Only a cap can rule out the first tier
// of free room, so the search of all hosts, which says whether to go on, is seldom needed.
Outcome Finder::by_merit(const Rulebook& rules, std::span<const SlotId> hosts, const Search& search,
                         std::optional<Outcome> anywhere) {
  const auto any_will_do = [&]() -> Outcome& {
    Screen all{&rules};
    return anywhere ? *anywhere : anywhere.emplace(search_and_break_ties(all, search));
  };
  if (hosts.empty()) return std::move(any_will_do());

  for (tiers_.start(hosts, rules.merits(hosts)); tiers_.next();) {
    Screen tier{&rules, [this](SlotId host) { return tiers_.contains(host); }, tiers_.few()};
    Outcome outcome = search_and_break_ties(tier, search);
    if (outcome.offer && (outcome.offer->spares || !any_will_do().offer->spares)) return outcome;
    if (!any_will_do().offer) break;
  }
  return std::move(any_will_do());
}

Outcome Finder::search_and_break_ties(Screen& screen, const Search& search) {
  return with_ties_broken(search(screen), screen, search);
}

// Searches again among the hosts that the tie breaker scores higher, while one ranks as well.
Outcome Finder::with_ties_broken(Outcome outcome, const Screen& screen, const Search& search) {
  Rule* rule = screen.rules != nullptr ? screen.rules->tie_breaker() : nullptr;
  while (rule != nullptr && outcome.offer) {
    const std::int32_t score = score_of(*rule, outcome.offer->slot);
    if (score >= rule->best_score()) break;
    Screen better{screen.rules,
                  [&](SlotId host) { return screen.wants(host) && score_of(*rule, host) > score; },
                  screen.few};
    std::optional<Offer> offer = search(better).offer;
    if (!offer || !ranks_alike(*offer, *outcome.offer) || offer->spares != outcome.offer->spares)
      break;
    outcome.offer = std::move(offer);
  }
  return outcome;
}

}  // namespace parley::negotiator
