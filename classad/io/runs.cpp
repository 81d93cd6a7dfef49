#include "classad/io/runs.h"

#include <algorithm>
#include <numeric>

namespace parley::classad::io {
namespace {

// What a base costs beyond its attributes, counted in attributes.
constexpr std::int64_t kBaseOverhead = 4;

// A counting sort.
std::vector<AdRange> ordered_by_end(std::span<const AdRange> repeats, std::uint32_t ad_count) {
  std::vector<std::size_t> place(ad_count + 2);
  for (const AdRange repeat : repeats) ++place[repeat.end + 1];
  std::partial_sum(place.begin(), place.end(), place.begin());
  std::vector<AdRange> ordered(repeats.size());
  for (const AdRange repeat : repeats) ordered[place[repeat.end]++] = repeat;
  return ordered;
}

// The best way found to cut the ads before some point.
struct Cutting {
  std::int64_t saved = 0;
  std::uint32_t last_run_first = 0;
};

}  // namespace

// A run of n ads with c attributes in common saves (n - 1) * c. The dynamic programme tries to
// start a run only where an attribute that still holds began.
std::vector<AdRange> choose_runs(std::span<const AdRange> repeats, std::uint32_t ad_count) {
  std::vector<std::int64_t> holding_since(ad_count);
  for (const AdRange repeat : repeats) ++holding_since[repeat.first];
  const std::vector<AdRange> endings = ordered_by_end(repeats, ad_count);
  auto ending = endings.begin();

  std::vector<Cutting> best(ad_count + 1);
  std::vector<std::uint32_t> starts;
  for (std::uint32_t ad = 0; ad < ad_count; ++ad) {
    for (; ending != endings.end() && ending->end == ad; ++ending) --holding_since[ending->first];
    std::erase_if(starts, [&](std::uint32_t first) { return holding_since[first] == 0; });

    best[ad + 1] = {best[ad].saved, ad};
    std::int64_t common = 0;
    for (const std::uint32_t first : starts) {
      common += holding_since[first];
      const std::int64_t saved = best[first].saved + (ad - first) * common - kBaseOverhead;
      if (saved > best[ad + 1].saved) best[ad + 1] = {saved, first};
    }
    starts.push_back(ad);
  }

  std::vector<AdRange> runs;
  for (std::uint32_t end = ad_count; end > 0; end = runs.back().first) {
    runs.push_back({best[end].last_run_first, end});
  }
  std::ranges::reverse(runs);
  return runs;
}

}  // namespace parley::classad::io
