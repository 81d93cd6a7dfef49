#pragma once

#include <vector>

#include "negotiator/match/clauses.h"
#include "negotiator/match/pricing.h"
#include "negotiator/match/ranking.h"
#include "negotiator/placement/placement.h"
#include "negotiator/vectors.h"

namespace parley::negotiator {

// The state of one cycle: the pool as it was read, what the matches so far have done to it, and
// what has been learnt of its expressions. Each part uses only those above it.
struct Matching {
  Matching(const Pool& read, const accountant::Standings& standings, const Reading& reading,
           InstructionSet instructions)
      : pool(read),
        policy(reading.policy),
        now(reading.now),
        at_least(at_least_for(instructions)),
        shares(pool, policy, standings),
        limits(pool, policy, reading.warnings),
        states(pool),
        shapes(pool),
        ads(pool, policy, shares, shapes, states),
        memo(pool, ads, shapes, reading),
        clauses(pool, ads, memo),
        pricing(pool, ads, states, memo, limits, reading),
        ranking(policy, states, shapes, memo),
        placement(*this, reading) {}

  // The cap, ceiling or concurrency limit that the match would break.
  std::optional<Obstacle> obstacle(Pass pass, ShapeId shape, double cost,
                                   ConcurrencyLimits::ListId wanted, Victims victims = {}) const {
    auto found = cap_in_the_way(shares, pass, shapes[shape].submitter, cost, victims);
    return found ? found : limits.obstacle(wanted, victims);
  }

  // Each host as it would be with nothing running there.
  std::vector<StateId> emptied_hosts() {
    std::vector<StateId> emptied;
    emptied.reserve(placement.topology().hosts().size());
    for (const SlotId host : placement.topology().hosts()) emptied.push_back(states.emptied(host));
    return emptied;
  }

  const Pool& pool;
  const config::Policy& policy;
  const std::int64_t now;
  const AtLeast at_least;
  Shares shares;
  ConcurrencyLimits limits;
  SlotStates states;
  Shapes shapes;
  Ads ads;
  Memo memo;
  Clauses clauses;
  Pricing pricing;
  Ranking ranking;
  Placement placement;
};

}  // namespace parley::negotiator
