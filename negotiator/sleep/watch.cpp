#include "negotiator/sleep/watch.h"

#include <algorithm>

#include "negotiator/pool/when_empty.h"

namespace parley::negotiator {

Watch::Watch(const Pool& pool) { remember(pool); }

void Watch::add(const Lull& lull) {
  names_.add(lull.names_read);
  if (lull.least_piece) keep_least(least_piece_, *lull.least_piece);
}

void Watch::note_replaced(const Machine& machine, classad::Ad&& before) {
  if (hosts_.contains(&machine)) earlier_ads_.try_emplace(&machine, std::move(before));
}

PoolEvent Watch::catch_up(const Pool& pool) {
  if (pool.machine_names.size() != names_defined_ || pool.resources != resources_ ||
      pool.carvers != carvers_) {
    remember(pool);
    return PoolEvent::machine_changed;
  }
  PoolEvent event = PoolEvent::none;
  for (SlotId slot = 0; slot < pool.slots.size(); ++slot) {
    if (!pool.slots[slot].returns_to_parent()) event = std::max(event, event_at(pool, slot));
  }
  remember(pool);
  return event;
}

Watch::Host Watch::describe(const Pool& pool, SlotId slot) {
  if (!pool.slots[slot].carvable) return {pool.slots[slot].availability == Availability::free};
  const Family& family = pool.family_of(slot);
  return {true, family.carver, amounts_when_empty(pool, family), pool.amounts[slot]};
}

void Watch::remember(const Pool& pool) {
  hosts_.clear();
  for (SlotId slot = 0; slot < pool.slots.size(); ++slot) {
    if (!pool.slots[slot].returns_to_parent())
      hosts_.emplace(pool.slots[slot].machine, describe(pool, slot));
  }
  earlier_ads_.clear();
  carvers_ = pool.carvers;
  resources_ = pool.resources;
  names_defined_ = pool.machine_names.size();
}

PoolEvent Watch::event_at(const Pool& pool, SlotId slot) const {
  const auto known = hosts_.find(pool.slots[slot].machine);
  if (known == hosts_.end()) return PoolEvent::machine_changed;
  const Host& before = known->second;
  const Host after = describe(pool, slot);
  if (after.carver != before.carver || !covers(before.whole, after.whole) ||
      reads_differently(pool, slot)) {
    return PoolEvent::machine_changed;
  }
  const bool grew = !covers(before.room, after.room);
  if ((after.free && !before.free) || (grew && least_piece_ && covers(after.room, *least_piece_)))
    return PoolEvent::room_freed;
  return after.free != before.free || after.room != before.room ? PoolEvent::room_moved
                                                                : PoolEvent::none;
}

// The resources that are carved from a slot are compared as amounts instead.
bool Watch::reads_differently(const Pool& pool, SlotId slot) const {
  const Machine* machine = pool.slots[slot].machine;
  const auto earlier = earlier_ads_.find(machine);
  if (earlier == earlier_ads_.end()) return false;
  return std::ranges::any_of(names_.list(), [&](classad::Name name) {
    const classad::Expr* before = earlier->second.find(name);
    const classad::Expr* after = machine->ad.find(name);
    if (before == after || (before != nullptr && after != nullptr && *before == *after))
      return false;
    return !pool.slots[slot].carvable ||
           std::ranges::count(pool.carver_of(slot).rules, name, &Carver::Rule::name) == 0;
  });
}

}  // namespace parley::negotiator
