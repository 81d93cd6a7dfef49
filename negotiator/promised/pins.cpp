#include "negotiator/promised/pins.h"

#include <algorithm>
#include <cmath>

#include "classad/parse.h"
#include "negotiator/match/matching.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/read_slots.h"
#include "negotiator/pool/weight.h"

namespace parley::negotiator {
namespace {

constexpr std::size_t kCpusInRoom = 0;
constexpr std::size_t kGpusInRoom = 3;

Footprint plus_times(Footprint room, double times, const Footprint& more) {
  for (std::size_t i = 0; i < room.size(); ++i) room[i] += times * more[i];
  return room;
}

// How many times the size goes into the room, with the fraction.
double times_within(const Footprint& room, const Footprint& size) {
  double times = kHeaviest;
  for (std::size_t i = 0; i < room.size(); ++i) {
    if (size[i] > 0) times = std::min(times, room[i] / size[i]);
  }
  return std::max(0.0, times + kTolerance);
}

}  // namespace

Footprint room_in(const Pool& pool, const Amounts& amounts) {
  Footprint room{};
  std::ranges::transform(usual_resources(), room.begin(), [&](classad::Name resource) {
    const std::size_t index = pool.resource_index(resource);
    return index < amounts.size() ? amounts[index] : 0;
  });
  return room;
}

Pins::Pins(Matching& matching, EndOf end_of)
    : matching_(matching),
      end_of_(std::move(end_of)),
      whole_(matching.pool.slots.size()),
      pins_(matching.pool.slots.size()) {
  const Pool& pool = matching.pool;
  for (const SlotId host : matching.placement.topology().hosts()) {
    if (pool.slots[host].carvable) {
      whole_[host] = room_in(pool, pool.family_of(host).whole);
      continue;
    }
    std::ranges::transform(usual_resources(), whole_[host].begin(), [&](classad::Name resource) {
      const auto amount =
          matching.placement.evaluator().attribute(resource, pool.slots[host].machine->ad);
      return amount.number().value_or(resource == attr().cpus ? 1 : 0);
    });
  }
}

// A static slot is taken whole. A piece is rounded up as a job's would be.
Footprint Pins::size_on(SlotId host, const BookedNeed& need) const {
  if (!matching_.pool.slots[host].carvable) return whole_[host];
  Footprint size = need.container;
  const std::array<classad::Name, 4> resources = usual_resources();
  for (const Carver::Rule& rule : matching_.pool.carver_of(host).rules) {
    const std::size_t i = std::ranges::find(resources, rule.name) - resources.begin();
    if (i == size.size() || rule.quantum == 0) continue;
    size[i] = std::min(whole_[host][i], std::ceil(size[i] / rule.quantum) * rule.quantum);
  }
  return size;
}

bool Pins::suits(SlotId host, const BookedNeed& need) {
  const Slot& slot = matching_.pool.slots[host];
  if (slot.availability != Availability::free && slot.holder == kNone) return false;
  const Topology& topology = matching_.placement.topology();
  if (blocking_taint(topology.taint_sets()[topology.taint_set_of(host)], {}) != nullptr)
    return false;
  if (times_within(whole_[host], need.container) < 1) return false;

  const std::string& text = need.booking->requirements;
  if (text.empty()) return true;
  auto known = requirements_.find(text);
  if (known == requirements_.end())
    known = requirements_.emplace(text, classad::parse_expression(text, classad::Syntax::old_style))
                .first;
  const classad::Scope& machine = matching_.states.ad(matching_.states.emptied(host));
  return matching_.placement.evaluator().evaluate(known->second, machine, &machine).is_true();
}

Footprint Pins::free_at(SlotId host, double time, Victims gone) {
  Footprint room = whole_[host];
  for (const Tenant& tenant : matching_.placement.tenants().on(host)) {
    const bool evicted =
        tenant.claim != kNone && std::ranges::count(gone, tenant.claim, &Victim::slot) > 0;
    if (evicted || end_of_(tenant) <= time) continue;
    room =
        plus_times(room, -1, tenant.piece ? room_in(matching_.pool, *tenant.piece) : whole_[host]);
  }
  return room;
}

Footprint Pins::pinned_at(SlotId host, double time, const Booking* except) const {
  Footprint pinned{};
  for (const Pin& pin : pins_[host]) {
    if (pin.need->booking == except || time < pin.need->start || time >= pin.need->end) continue;
    pinned = plus_times(pinned, pin.count, size_on(host, *pin.need));
  }
  return pinned;
}

// Machines with GPUs come last, and those with the least free room first.
std::vector<Pins::Place> Pins::places_for(const BookedNeed& need) {
  std::vector<Place> places;
  for (const SlotId host : matching_.placement.topology().hosts()) {
    if (!suits(host, need)) continue;
    places.push_back({host, free_at(host, static_cast<double>(matching_.now)),
                      plus_times(free_at(host, need.start), -1, pinned_at(host, need.start))});
  }
  std::ranges::stable_sort(places, {}, [&](const Place& place) {
    return std::pair(whole_[place.host][kGpusInRoom], place.free_now[kCpusInRoom]);
  });
  return places;
}

void Pins::pin(const BookedNeed& need) {
  std::vector<Place> places = places_for(need);
  double left = need.count;
  const auto sweep = [&](auto containers_at) {
    for (Place& place : places) {
      const Footprint size = size_on(place.host, need);
      const double count = std::min(left, std::floor(containers_at(place, size)));
      if (count < 1) continue;
      pins_[place.host].push_back({&need, count});
      place.spare = plus_times(place.spare, -count, size);
      left -= count;
    }
  };
  // Room that running jobs will free in time costs nothing now.
  sweep([](const Place& place, const Footprint& size) {
    return times_within(plus_times(place.spare, -1, place.free_now), size);
  });
  sweep([](const Place& place, const Footprint& size) { return times_within(place.spare, size); });
  if (left == 0) return;

  // Too little is sure to be free, so keep what there is on the machines nearest to having room.
  std::ranges::stable_sort(places, std::greater(), [&](const Place& place) {
    return times_within(place.spare, size_on(place.host, need));
  });
  sweep([&](const Place& place, const Footprint& size) {
    const Footprint unpinned =
        plus_times(whole_[place.host], -1, pinned_at(place.host, need.start));
    return std::min(1.0, times_within(unpinned, size));
  });
}

const BookedNeed* Pins::spoilt(const Site& site, const Footprint& piece, double end,
                               const Booking* own) {
  const Footprint& taken = matching_.pool.slots[site.host].carvable ? piece : whole_[site.host];
  for (const Pin& pin : pins_[site.host]) {
    const double time = pin.need->start;
    if (time >= end || pin.need->booking == own) continue;
    const Footprint room = free_at(site.host, time, site.victims);
    const Footprint pinned = pinned_at(site.host, time, own);
    for (std::size_t i = 0; i < room.size(); ++i) {
      if (pinned[i] > 0 && breaks(room[i], pinned[i], taken[i])) return pin.need;
    }
  }
  return nullptr;
}

}  // namespace parley::negotiator
