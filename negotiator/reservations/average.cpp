#include "negotiator/reservations/average.h"

#include <cmath>

namespace parley::reservations {
namespace {

// The integral of one resource of a curve, in unit-seconds.
class Integral {
 public:
  Integral(const ResourceCurve& curve, Resource resource) {
    points_.reserve(curve.keys().size());
    for (const auto& [time, value] : curve.keys()) {
      const double so_far = points_.empty() ? 0 : points_.back().until(time);
      points_.push_back({time, so_far, static_cast<double>(value[resource])});
    }
  }

  double over(Interval window) const { return until(window.end) - until(window.start); }

 private:
  struct Point {
    std::int64_t time = 0;
    double so_far = 0;
    double rate = 0;

    double until(std::int64_t end) const { return so_far + rate * static_cast<double>(end - time); }
  };

  double until(std::int64_t time) const {
    const auto after = std::ranges::upper_bound(points_, time, {}, &Point::time);
    return after == points_.begin() ? 0 : std::prev(after)->until(time);
  }

  std::vector<Point> points_;
};

// The fullest window starts or ends at a key, or is the first or last that meets the proposal.
std::vector<Interval> windows_to_check(const ResourceCurve& total, Interval proposal,
                                       std::int64_t length) {
  std::vector<Interval> windows;
  const auto add = [&](std::int64_t start) {
    const Interval window{start, start + length};
    if (window.overlaps(proposal)) windows.push_back(window);
  };
  add(proposal.start - length + 1);
  add(proposal.end - 1);
  for (const auto& key : total.keys()) {
    add(key.time);
    add(key.time - length);
  }
  return windows;
}

// A move of one second takes no more than this out of a window.
double fastest_relief(const Reservation& proposal, Resource resource, std::int64_t length) {
  double units = 0;
  for (const Block& block : proposal.blocks) {
    units += static_cast<double>(proposal.amounts_of(block)[resource]);
  }
  const std::int64_t period = proposal.definition.period;
  return units * static_cast<double>(period == 0 ? 1 : length / period + 2);
}

}  // namespace

std::optional<Excess> check_average(const Site& site, const Reservation& proposal) {
  constexpr double kNoise = 1e-10;
  const config::PlanRules& rules = site.rules;
  if (rules.average_limit >= rules.instant_limit) return std::nullopt;

  const std::int64_t length = rules.average_window;
  const std::int64_t period = proposal.definition.period;
  const Load& others = site.plans.of(proposal.group).load_of(proposal.owner);
  const Load own(proposal.uses());
  Interval extent = extent_of(proposal.blocks);
  if (period != 0) extent.end = others.horizon(extent.end, period);
  const Interval reach{extent.start - length, extent.end + length};
  others.check_size(reach);
  own.check_size(reach);
  const ResourceCurve total = others.over(reach, site.uses_replaced_by(proposal)) + own.over(reach);
  const std::vector<Interval> windows = windows_to_check(total, extent, length);

  std::optional<Excess> excess;
  for (const Resource resource : kResources) {
    const double relief = fastest_relief(proposal, resource, length);
    if (relief == 0) continue;
    const double budget = rules.average_limit * static_cast<double>(site.capacity[resource]) *
                          static_cast<double>(length) * (1 + kNoise);
    const Integral integral(total, resource);
    for (const Interval window : windows) {
      const double over = integral.over(window) - budget;
      if (over <= 0) continue;
      if (!excess) excess = {resource};
      const auto to_shed = static_cast<std::int64_t>(std::ceil(std::min(over / relief, 1e12)));
      // Nothing leaves the window until the proposal reaches its edge.
      const auto move = [&](std::int64_t to_edge) {
        return to_shed + (period == 0 ? std::max<std::int64_t>(to_edge, 0) : 0);
      };
      excess->seconds_later = std::max(excess->seconds_later, move(window.end - extent.end));
      excess->seconds_earlier =
          std::max(excess->seconds_earlier, move(extent.start - window.start));
    }
  }
  return excess;
}

}  // namespace parley::reservations
