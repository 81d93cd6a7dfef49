#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace parley::classad::io {

// The ads from `first` up to, but without, `end`.
struct AdRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;

  std::uint32_t size() const { return end - first; }
};

// Cuts `ad_count` ads into consecutive runs, each to share one base of what all its ads have in
// common, so that few attributes are stored. Each of `repeats` is one attribute that a range of ads
// have alike. Takes time linear in the sizes of the ads.
std::vector<AdRange> choose_runs(std::span<const AdRange> repeats, std::uint32_t ad_count);

}  // namespace parley::classad::io
