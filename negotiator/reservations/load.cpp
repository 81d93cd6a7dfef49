#include "negotiator/reservations/load.h"

#include <numeric>

#include <fmt/core.h>

namespace parley::reservations {
namespace {

using Boxes = std::vector<ResourceCurve::Box>;

ResourceCurve one_off_sum(std::span<const Use> uses) {
  Boxes boxes;
  for (const Use& use : uses) {
    if (use.period == 0) boxes.push_back({use.span, use.amounts});
  }
  return ResourceCurve::sum_of(boxes);
}

void unroll(std::span<const Use> uses, std::int64_t sign, Interval window, Boxes& boxes) {
  for (const Use& use : uses) {
    for (Interval span = next_repeat(use.span, use.period, window.start); span.overlaps(window);
         span = span.shifted(use.period)) {
      const Interval inside{std::max(span.start, window.start), std::min(span.end, window.end)};
      boxes.push_back({inside, use.amounts * sign});
      if (use.period == 0) break;
    }
  }
}

// In pairs, so that no key is walked more than a logarithm's worth of times.
ResourceCurve highest_of(std::span<const ResourceCurve> curves) {
  if (curves.size() == 1) return curves.front();
  const std::size_t half = curves.size() / 2;
  return max(highest_of(curves.first(half)), highest_of(curves.subspan(half)));
}

}  // namespace

void Load::add(std::span<const Use> uses) {
  once_ += one_off_sum(uses);
  std::ranges::copy_if(uses, std::back_inserter(recurring_), &Use::period);
}

void Load::remove(std::span<const Use> uses) {
  once_ -= one_off_sum(uses);
  for (const Use& use : uses) {
    if (use.period != 0) recurring_.erase(std::ranges::find(recurring_, use));
  }
}

ResourceCurve Load::over(Interval window, std::span<const Use> less) const {
  if (window.length() <= 0) return {};
  Boxes boxes;
  unroll(recurring_, 1, window, boxes);
  unroll(less, -1, window, boxes);
  return boxes.empty() ? once_.within(window) : once_.within(window) + ResourceCurve::sum_of(boxes);
}

ResourceCurve Load::worst(Interval window, std::int64_t period, std::span<const Use> less) const {
  const Interval all{window.start, period == 0 ? window.end : horizon(window.end, period)};
  check_size(all);
  if (period == 0) return over(all, less);

  const ResourceCurve load = over(all, less);
  std::vector<ResourceCurve> repeats;
  for (Interval repeat = window; repeat.start < all.end;) {
    repeats.push_back(load.within(repeat).shifted(window.start - repeat.start));
    // Of the repeats that lie within one run, the first speaks for all.
    const std::int64_t run_end = std::min(load.next_change(repeat.start), all.end + period);
    repeat = next_repeat(repeat, period, std::max(run_end, repeat.end));
  }
  return highest_of(repeats);
}

std::int64_t Load::horizon(std::int64_t from, std::int64_t period) const {
  std::int64_t settled = once_.empty() ? from : std::max(from, once_.keys().back().time);
  std::int64_t cycle = std::max<std::int64_t>(period, 1);
  for (const Use& use : recurring_) {
    settled = std::max(settled, use.span.end);
    if (cycle % use.period != 0)
      cycle = std::min(std::lcm(cycle, use.period), config::kLongestPlan);
  }
  return settled + cycle;
}

std::int64_t Load::repeats_in(Interval window) const {
  std::int64_t repeats = 0;
  for (const Use& use : recurring_) repeats += window.length() / use.period + 1;
  return repeats;
}

void Load::check_size(Interval window) const {
  if (repeats_in(window) <= kMostRepeats) return;
  throw Denial(Limit::size,
               fmt::format("this would have to be checked against over {} repeats of recurring "
                           "reservations; give an earlier deadline or a longer period",
                           kMostRepeats));
}

}  // namespace parley::reservations
