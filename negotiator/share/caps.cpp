#include "negotiator/share/caps.h"

namespace parley::negotiator {
namespace {

bool breaks_ceiling(const Shares& shares, SubmitterId taker, double cost, Victims victims) {
  const Account& account = shares.account(taker);
  const double rise = cost - account.usage + shares.account_usage(taker, victims);
  return breaks(account.ceiling, account.usage, rise);
}

bool breaks_quota(const Shares& shares, Pass pass, BranchId id, double cost, Victims victims) {
  const Branch& branch = shares.branch(id);
  // While promises are kept, every quota is a cap and no eviction makes room under it.
  if (pass == Pass::promises) return breaks(branch.quota, branch.usage, cost);
  return branch.capped &&
         breaks(branch.quota, branch.usage, cost - shares.weight_within(id, victims));
}

}  // namespace

std::optional<Obstacle> cap_in_the_way(const Shares& shares, Pass pass, SubmitterId taker,
                                       double cost, Victims victims) {
  if (breaks_ceiling(shares, taker, cost, victims)) return Obstacle{Reason::ceiling};
  if (pass == Pass::autoregroup || pass == Pass::critical) return std::nullopt;

  for (BranchId id = shares.account(taker).branch; id != kRootBranch;
       id = shares.branch(id).parent) {
    if (!breaks_quota(shares, pass, id, cost, victims)) continue;
    const double quota = shares.branch(id).quota;
    const bool too_wide = quota > kTolerance && cost > quota + kTolerance;
    return Obstacle{too_wide ? Reason::wider_than_quota : Reason::group_quota,
                    static_cast<std::uint32_t>(group_of(id))};
  }
  return std::nullopt;
}

}  // namespace parley::negotiator
