#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "negotiator/share/shares.h"
#include "negotiator/vectors.h"

namespace parley::negotiator {

// Sorts those who hold evictable slots into at most 64 bands, each of whom tends to be fair game or
// not as a whole: a group, or submitters of like priority. A set of bands is one Word, so a scan
// can step over all the claims that the taker may not end just now.
class HolderBands {
 public:
  HolderBands(const Pool& pool, const Shares& shares);

  std::span<const SubmitterId> members(std::size_t band) const { return members_[band]; }
  std::size_t band_of(SubmitterId holder) const { return bands_[holder]; }

  // Of all evictable slots.
  double lightest_claim() const { return lightest_; }
  double heaviest_claim() const { return heaviest_; }
  bool any_dynamic() const { return any_dynamic_; }
  bool empty() const { return members_.front().empty(); }

 private:
  std::array<std::vector<SubmitterId>, kWordBits> members_;
  std::vector<std::uint8_t> bands_;
  double lightest_ = kInfinity;
  double heaviest_ = 0;
  bool any_dynamic_ = false;
};

}  // namespace parley::negotiator
