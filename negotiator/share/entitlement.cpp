#include "negotiator/share/entitlement.h"

#include "negotiator/share/caps.h"
#include "negotiator/share/turns.h"

namespace parley::negotiator {
namespace {

void deal_weight(Pass pass, const Pool& pool, const config::Policy& policy, Shares& shares) {
  constexpr double kMostTurns = 200'000;
  const double grain = std::max(1.0, pool.size / kMostTurns);
  const bool regrouping = pass == Pass::autoregroup;
  std::vector<SubmitterId> takers;
  for (SubmitterId id = 0; id < pool.submitters.size(); ++id) {
    if (!regrouping || policy.groups[pool.submitters[id].group].autoregroup.value) {
      takers.push_back(id);
    }
  }
  Turns turns(shares);
  turns.begin(takers, regrouping ? Turns::Order::as_one_group : Turns::Order::by_group);
  while (const std::optional<SubmitterId> id = turns.next()) {
    const double weight = std::min({grain, pool.submitters[*id].demand - shares.account(*id).usage,
                                    pool.size - shares.branch(kRootBranch).usage});
    if (weight <= kTolerance || cap_in_the_way(shares, pass, *id, weight)) {
      turns.remove(*id);
    } else {
      shares.charge(*id, weight);
      turns.update(*id);
    }
  }
}

}  // namespace

WeightBySubmitter entitlements(const WeightBySubmitter& wanted, double pool_size,
                               const config::Policy& policy,
                               const accountant::Standings& standings) {
  Pool pool{.size = pool_size};
  for (const auto& [name, weight] : wanted) {
    pool.submitters.push_back({name, policy.group_of(name), weight});
  }
  Shares shares(pool, policy, standings);
  for (const Pass pass : {Pass::promises, Pass::surplus, Pass::autoregroup}) {
    deal_weight(pass, pool, policy, shares);
  }
  WeightBySubmitter entitled;
  for (SubmitterId id = 0; id < pool.submitters.size(); ++id) {
    entitled[pool.submitters[id].name] = shares.account(id).usage;
  }
  return entitled;
}

}  // namespace parley::negotiator
