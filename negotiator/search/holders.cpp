#include "negotiator/search/holders.h"

#include <algorithm>
#include <set>

namespace parley::negotiator {

HolderBands::HolderBands(const Pool& pool, const Shares& shares) : bands_(pool.submitters.size()) {
  std::vector<bool> holds(pool.submitters.size());
  for (const Slot& slot : pool.slots) {
    if (slot.availability != Availability::evictable) continue;
    holds[slot.holder] = true;
    lightest_ = std::min(lightest_, slot.weight);
    heaviest_ = std::max(heaviest_, slot.weight);
    any_dynamic_ = any_dynamic_ || slot.returns_to_parent();
  }
  std::vector<SubmitterId> holders;
  std::set<BranchId> groups;
  for (SubmitterId id = 0; id < holds.size(); ++id) {
    if (!holds[id]) continue;
    holders.push_back(id);
    groups.insert(shares.account(id).branch);
  }
  std::ranges::stable_sort(holders, {}, [&](SubmitterId id) {
    return std::pair(shares.account(id).branch, shares.account(id).priority);
  });

  // Where the groups are few enough, each starts a band, and the bands left over are spread evenly.
  const bool by_group = groups.size() < kWordBits;
  const std::size_t spare = by_group ? kWordBits - groups.size() + 1 : kWordBits;
  const std::size_t band_size = (holders.size() + spare - 1) / spare;
  std::size_t band = 0;
  for (const SubmitterId id : holders) {
    const std::vector<SubmitterId>& members = members_[band];
    const bool new_group =
        !members.empty() && shares.account(members.back()).branch != shares.account(id).branch;
    if (members.size() == band_size || (by_group && new_group)) ++band;
    members_[band].push_back(id);
    bands_[id] = static_cast<std::uint8_t>(band);
  }
}

}  // namespace parley::negotiator
