#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "negotiator/pool/pool.h"

namespace parley::negotiator {

// Steps through hosts in tiers of equal merit, the best first.
class Tiers {
 public:
  explicit Tiers(std::size_t slots) : stamps_(slots) {}

  // `hosts` must outlast the stepping. No merit is negative.
  void start(std::span<const SlotId> hosts, std::vector<std::int32_t> merits);
  // False once no tier is left.
  bool next();

  bool contains(SlotId host) const;
  // The whole tier, if it is quicker to rank afresh than to find in a rank order. Else empty.
  std::span<const SlotId> few() const { return {first_.data(), is_few() ? first_.size() : 0}; }

 private:
  static constexpr std::size_t kFewHosts = 24;

  bool is_few() const { return first_.size() <= kFewHosts; }
  void stamp_hosts();

  std::span<const SlotId> hosts_;
  std::vector<std::int32_t> merits_;
  std::int32_t merit_ = 0;  // of the tier
  boost::container::static_vector<SlotId, kFewHosts + 1> first_;

  // By slot: its merit plus `base_`, which rises past all older stamps, so that none needs erasing.
  std::vector<std::int64_t> stamps_;
  std::int64_t base_ = 0;
  bool stamped_ = false;
};

}  // namespace parley::negotiator
