#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "negotiator/search/carved_list.h"
#include "negotiator/search/lineup.h"

namespace parley::negotiator {

// The free slots, or the claimed ones, in the order of one taste.
struct RankOrder {
  std::uint32_t serial = 0;
  Taste taste;
  Lineup lineup;
  CarvedList carved;
  std::size_t changes_seen = 0;
};

// Where a shape's next scan of a RankOrder starts.
class Bookmark {
 public:
  Position& in(const RankOrder& order) {
    if (std::exchange(serial_, order.serial) != order.serial) position_ = 0;
    return position_;
  }

 private:
  std::uint32_t serial_ = 0;
  Position position_ = 0;
};

// Sorts the slots for a taste when a shape first needs it, and keeps the order up to date.
class RankOrders {
 public:
  explicit RankOrders(Matching& matching) : matching_(matching) {}

  // Valid until the next call.
  RankOrder& for_shape(ShapeId shape, bool claimed);
  bool is_sorted_for(ShapeId shape, bool claimed);

  // The untouched slots that may be evicted, in order of slot.
  Lineup& all_claimed();

  std::size_t sorted_so_far() const { return serial_; }

 private:
  std::vector<StateId> untouched_slots(Availability availability) const;
  std::unique_ptr<RankOrder> sort_slots(ShapeId shape, const Taste& taste);
  void catch_up(RankOrder& order, ShapeId shape);

  Matching& matching_;
  std::map<Taste, std::unique_ptr<RankOrder>> orders_;
  std::optional<Lineup> all_claimed_;
  std::uint32_t serial_ = 0;
  std::size_t footprint_ = 0;
};

}  // namespace parley::negotiator
