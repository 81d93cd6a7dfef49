#include "negotiator/search/tiers.h"

#include <algorithm>
#include <limits>

namespace parley::negotiator {

constexpr std::int32_t kAboveAllMerits = std::numeric_limits<std::int32_t>::max();

void Tiers::start(std::span<const SlotId> hosts, std::vector<std::int32_t> merits) {
  hosts_ = hosts;
  merits_ = std::move(merits);
  merit_ = kAboveAllMerits;
  stamped_ = false;
}

bool Tiers::next() {
  const std::int32_t last = merit_;
  std::int32_t best = -1;
  for (const std::int32_t merit : merits_) best = std::max(best, merit < last ? merit : -1);
  if (best < 0) return false;

  merit_ = best;
  first_.clear();
  for (auto at = merits_.begin(); is_few(); ++at) {
    at = std::find(at, merits_.end(), best);
    if (at == merits_.end()) break;
    first_.push_back(hosts_[at - merits_.begin()]);
  }
  if (!is_few() && !stamped_) stamp_hosts();
  return true;
}

void Tiers::stamp_hosts() {
  stamped_ = true;
  const std::int64_t base = base_ += kAboveAllMerits;
  for (std::size_t i = 0; i < hosts_.size(); ++i) stamps_[hosts_[i]] = base + merits_[i];
}

bool Tiers::contains(SlotId host) const {
  return is_few() ? std::ranges::count(first_, host) > 0 : stamps_[host] == base_ + merit_;
}

}  // namespace parley::negotiator
