#include "negotiator/placement/spread_count.h"

#include <algorithm>

#include "negotiator/match/matching.h"

namespace parley::negotiator {

SpreadCount::SpreadCount(const Applicant& job, const config::Spread& spread)
    : circle(job.matching.placement.neighbours()->circle(Selector::of(
          spread.selector, ShapeAd(job.matching.shapes, job.shape), job.cluster, job.group))),
      tally(job.matching.placement.neighbours()->count(
          circle, spread.key, &job.matching.placement.eligibility().for_spread(job, spread))),
      domains(job.matching.placement.eligibility().domains_among(*tally.hosts, *tally.domains)),
      self(job.is_picked_by(*circle.selector) ? 1 : 0) {}

std::int32_t SpreadCount::least() const {
  if (tally.sums.size() < std::max<std::size_t>(domains, 1)) return 0;
  return std::ranges::min_element(tally.sums, {}, [](const auto& sum) { return sum.second; })
      ->second;
}

}  // namespace parley::negotiator
