#include "negotiator/share/fairness.h"

#include <algorithm>
#include <utility>

#include "negotiator/share/turns.h"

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

// Whether some branch between the two is within its quota while a sibling is above its own.
bool is_spared(const Shares& shares, BranchId leaf, BranchId top, Victims earlier) {
  const auto above = [&](BranchId id) { return above_quota(shares, id, earlier); };
  for (BranchId id = leaf; id != top; id = shares.branch(id).parent) {
    const Branch& parent = shares.branch(shares.branch(id).parent);
    if (!above(id) && std::ranges::any_of(parent.children, above)) return true;
  }
  return false;
}

// Afterwards the taker must be no later in turn than the victim.
Fairness judge_within_group(const Shares& shares, SubmitterId taker, double cost,
                            const Victim& victim, Victims earlier) {
  const double gained = shares.account_usage(taker, earlier) + cost;
  const double kept = shares.account_usage(victim.holder, earlier) - victim.weight;
  return {.fair = submitter_turn(gained, shares.account(taker).priority) <=
                  submitter_turn(kept, shares.account(victim.holder).priority)};
}

// The victim's branch must be above its quota. Afterwards the taker's must be within its own, or no
// later in turn than the victim's.
Fairness judge_across_groups(const Shares& shares, SubmitterId taker, double cost,
                             const Victim& victim, Victims earlier) {
  const BranchId victims_own = shares.account(victim.holder).branch;
  const auto [gaining, losing] = parting(shares, shares.account(taker).branch, victims_own);
  if (!above_quota(shares, losing, earlier)) return {};

  const double gained = shares.branch_usage(gaining, earlier) + cost;
  const double kept = shares.branch_usage(losing, earlier) - victim.weight;
  const bool within_quota = gained <= shares.branch(gaining).quota + kTolerance;
  if (!within_quota && branch_turn(gained, shares.branch(gaining).quota) >
                           branch_turn(kept, shares.branch(losing).quota)) {
    return {};
  }
  return {.fair = true,
          .reclaims = within_quota,
          .spared = is_spared(shares, victims_own, losing, earlier)};
}

bool falls_below_floor(const Shares& shares, const Victim& victim, Victims earlier) {
  const double floor = shares.account(victim.holder).floor;
  return floor > 0 &&
         shares.account_usage(victim.holder, earlier) - victim.weight < floor - kTolerance;
}

}  // namespace

Fairness judge_move(const Shares& shares, SubmitterId taker, double cost, const Victim& victim,
                    Victims earlier) {
  if (victim.holder == taker || falls_below_floor(shares, victim, earlier)) return {};
  return shares.account(taker).branch == shares.account(victim.holder).branch
             ? judge_within_group(shares, taker, cost, victim, earlier)
             : judge_across_groups(shares, taker, cost, victim, earlier);
}

}  // namespace parley::negotiator
