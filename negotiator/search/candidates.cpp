#include "negotiator/search/candidates.h"

#include <algorithm>

#include "negotiator/search/scan.h"

namespace parley::negotiator {

constexpr std::size_t kMostHostsListed = 16'000'000;  // 64 MB; past it, all lists are dropped

bool Candidates::fits(ShapeId shape, StateId state) {
  return state != kNone && matching_.pricing.fits(shape, state) &&
         !matching_.clauses.first_denial(shape, state);
}

std::span<const SlotId> Candidates::of(ShapeId shape) {
  List list;
  const std::optional<ClassId> before = matching_.memo.fit_class(shape);
  if (const auto known = before ? lists_.find(*before) : lists_.end(); known != lists_.end()) {
    list = std::move(known->second);
    lists_.erase(known);
  } else {
    list = scan_untouched(shape);
    if ((hosts_listed_ += list.hosts.capacity()) > kMostHostsListed) {
      lists_.clear();
      hosts_listed_ = 0;
    }
  }
  catch_up(list, shape);
  // Those tests may have read more of the job, so that the list holds for fewer shapes.
  const std::optional<ClassId> after = matching_.memo.fit_class(shape);
  return ((after ? lists_[*after] : unshared_) = std::move(list)).hosts;
}

Candidates::List Candidates::scan_untouched(ShapeId shape) {
  List list;
  Position start = 0;
  Scan scan(matching_, orders_.all_free(), shape, start);
  while (const std::optional<StateId> slot = scan.next()) {
    if (scan.admits() && matching_.pricing.fits(shape, *slot)) list.hosts.push_back(*slot);
  }
  return list;
}

void Candidates::catch_up(List& list, ShapeId shape) {
  const SlotStates& states = matching_.states;
  const std::span<const SlotId> changes = states.changes();
  for (std::size_t i = std::exchange(list.changes_seen, changes.size()); i < changes.size(); ++i) {
    if (!states.is_latest(i)) continue;
    const auto place = std::ranges::lower_bound(list.hosts, changes[i]);
    const bool listed = place != list.hosts.end() && *place == changes[i];
    if (fits(shape, states.current(changes[i])) == listed) continue;
    listed ? list.hosts.erase(place) : list.hosts.insert(place, changes[i]);
  }
}

}  // namespace parley::negotiator
