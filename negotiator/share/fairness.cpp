#include "negotiator/share/fairness.h"

#include <algorithm>
#include <utility>

namespace parley::negotiator {
namespace {

// The two branches just below the point where the paths to `a` and `b` part.
std::pair<BranchId, BranchId> parting(const Shares& shares, BranchId a, BranchId b) {
  while (shares.branch(a).parent != shares.branch(b).parent) {
    BranchId& deeper = shares.branch(a).depth > shares.branch(b).depth ? a : b;
    deeper = shares.branch(deeper).parent;
  }
  return {a, b};
}

bool above_quota(const Shares& shares, BranchId id, Victims earlier) {
  return shares.branch_usage(id, earlier) > shares.branch(id).quota + kTolerance;
}

bool is_spared(const Shares& shares, BranchId leaf, BranchId top, Victims earlier) {
  const auto above = [&](BranchId id) { return above_quota(shares, id, earlier); };
  for (BranchId id = leaf; id != top; id = shares.branch(id).parent) {
    const Branch& parent = shares.branch(shares.branch(id).parent);
    if (!above(id) && std::ranges::any_of(parent.children, above)) return true;
  }
  return false;
}

}  // namespace

Fairness judge_move(const Shares& shares, SubmitterId taker, double cost, const Victim& victim,
                    Victims earlier) {
  if (victim.holder == taker) return {};
  const Account& winner = shares.account(taker);
  const Account& loser = shares.account(victim.holder);
  const double loser_after = shares.account_usage(victim.holder, earlier) - victim.weight;
  if (loser.floor > 0 && loser_after < loser.floor - kTolerance) return {};

  if (winner.branch == loser.branch) {
    const double winner_after = shares.account_usage(taker, earlier) + cost;
    return {submitter_turn(winner_after, winner.priority) <=
            submitter_turn(loser_after, loser.priority)};
  }

  const auto [gaining, losing] = parting(shares, winner.branch, loser.branch);
  if (!above_quota(shares, losing, earlier)) return {};
  const double gained = shares.branch_usage(gaining, earlier) + cost;
  const double kept = shares.branch_usage(losing, earlier) - victim.weight;
  const bool within_quota = gained <= shares.branch(gaining).quota + kTolerance;
  if (!within_quota && branch_turn(gained, shares.branch(gaining).quota) >
                           branch_turn(kept, shares.branch(losing).quota)) {
    return {};
  }
  return {true, within_quota, is_spared(shares, loser.branch, losing, earlier)};
}

}  // namespace parley::negotiator
