#include "negotiator/search/rank_orders.h"

#include <utility>

namespace parley::negotiator {
namespace {

// Past this much memory all orders are dropped, to be sorted again as they are needed.
std::size_t footprint_budget(const Pool& pool) { return 128'000'000 + 1024 * pool.slots.size(); }

}  // namespace

RankOrder& RankOrders::for_shape(ShapeId shape, bool claimed) {
  if (footprint_ > footprint_budget(matching_.pool)) {
    orders_.clear();
    footprint_ = 0;
  }
  // Ranking a slot may read more of the job than any ranking before it, and so refine the taste.
  Taste taste = matching_.ranking.taste(shape, claimed);
  while (true) {
    std::unique_ptr<RankOrder>& order = orders_[taste];
    if (!order) order = sort_slots(shape, taste);
    catch_up(*order, shape);

    const Taste refined = matching_.ranking.taste(shape, claimed);
    if (refined == taste) return *order;
    if (refined.levels == taste.levels) {
      order->taste = refined;
      orders_[refined] = std::move(order);
    }
    orders_.erase(std::exchange(taste, refined));
  }
}

bool RankOrders::is_sorted_for(ShapeId shape, bool claimed) {
  return orders_.contains(matching_.ranking.taste(shape, claimed));
}

Lineup& RankOrders::all_claimed() {
  if (!all_claimed_)
    all_claimed_.emplace(matching_, untouched_slots(Availability::evictable), footprint_);
  all_claimed_->catch_up();
  return *all_claimed_;
}

std::vector<StateId> RankOrders::untouched_slots(Availability availability) const {
  std::vector<StateId> slots;
  for (SlotId slot = 0; slot < matching_.pool.slots.size(); ++slot) {
    if (matching_.states.current(slot) == slot &&
        matching_.pool.slots[slot].availability == availability) {
      slots.push_back(slot);
    }
  }
  return slots;
}

std::unique_ptr<RankOrder> RankOrders::sort_slots(ShapeId shape, const Taste& taste) {
  auto slots = untouched_slots(taste.claimed ? Availability::evictable : Availability::free);
  matching_.ranking.sort(slots, shape, taste);
  return std::make_unique<RankOrder>(RankOrder{++serial_, taste,
                                               Lineup(matching_, std::move(slots), footprint_),
                                               CarvedList(matching_.states)});
}

void RankOrders::catch_up(RankOrder& order, ShapeId shape) {
  order.lineup.catch_up();
  if (order.taste.claimed) return;
  const SlotStates& states = matching_.states;
  const std::span<const SlotId> changes = states.changes();
  for (std::size_t i = std::exchange(order.changes_seen, changes.size()); i < changes.size(); ++i) {
    const StateId state = states.current(changes[i]);
    if (state == kNone || !states.is_latest(i)) continue;
    const RankKey key = matching_.ranking.key_of(shape, state, order.taste);
    footprint_ += order.carved.add(key, state);
  }
}

}  // namespace parley::negotiator
