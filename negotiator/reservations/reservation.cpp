#include "negotiator/reservations/reservation.h"

namespace parley::reservations {

Interval extent_of(std::span<const Block> blocks) {
  Interval extent = blocks.front().span;
  for (const Block& block : blocks) {
    extent = {std::min(extent.start, block.span.start), std::max(extent.end, block.span.end)};
  }
  return extent;
}

Interval next_repeat(Interval span, std::int64_t period, std::int64_t time) {
  if (period == 0 || span.end > time) return span;
  return span.shifted(round_down(time - span.end, period) + period);
}

std::vector<Use> Reservation::uses() const {
  std::vector<Use> all;
  all.reserve(blocks.size());
  for (const Block& block : blocks)
    all.push_back({block.span, definition.period, amounts_of(block)});
  return all;
}

Resources Reservation::held_at(std::int64_t time) const {
  Resources held;
  for (const Block& block : blocks) {
    const Interval span = next_repeat(block.span, definition.period, time);
    if (span.start <= time && time < span.end) held = held + amounts_of(block);
  }
  return held;
}

ResourceCurve Reservation::curve() const {
  std::vector<ResourceCurve::Box> boxes;
  boxes.reserve(blocks.size());
  for (const Block& block : blocks) boxes.push_back({block.span, amounts_of(block)});
  return ResourceCurve::sum_of(boxes);
}

}  // namespace parley::reservations
