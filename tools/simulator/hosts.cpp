#include "tools/simulator/hosts.h"

#include <algorithm>
#include <utility>

#include "collector/live/marks.h"

namespace parley::simulator {

Hosts::Hosts(std::span<const negotiator::Machine> machines, negotiator::Index& index,
             std::int64_t now)
    : index_(index), evaluator_(now) {
  hosts_.reserve(machines.size());
  for (const negotiator::Machine& machine : machines) {
    const auto number = static_cast<HostNumber>(hosts_.size());
    const live::Room room(machine.ad, evaluator_);
    // As on a server, a NoExecute taint with no Since dates from when it is first seen.
    const live::SharedAd ad =
        live::marked_ad(std::make_shared<classad::Ad>(machine.ad), nullptr, {}, {}, now);
    hosts_.push_back({{machine.name, *ad, machine.origin}, room, room});
    numbers_.emplace(machine.name, number);
    mark_stale(number);
  }
}

Tenancy Hosts::claim(HostNumber host, classad::Ad piece) {
  Host& place = hosts_[host];
  const std::string& machine = place.machine.name;
  Tenancy tenancy{host, 0, {.machine = machine, .piece = std::move(piece)}};
  if (tenancy.claim.piece.own().empty()) {
    place.claimed_whole = true;
    tenancy.claim.slot = machine;
    return tenancy;
  }
  // A number whose name another machine has stays taken.
  std::vector<bool>& taken = place.numbers_taken;
  do {
    const auto free =
        static_cast<std::size_t>(std::find(taken.begin(), taken.end(), false) - taken.begin());
    if (free == taken.size()) taken.emplace_back();
    taken[free] = true;
    tenancy.slot_number = static_cast<int>(free + 1);
    tenancy.claim.slot = live::dynamic_slot_name(machine, tenancy.slot_number);
  } while (numbers_.contains(tenancy.claim.slot));
  place.unclaimed.take(tenancy.claim.piece);
  ++place.dynamic_slots;
  mark_stale(host);
  return tenancy;
}

void Hosts::show(const Tenancy& tenancy) {
  const negotiator::Machine& machine = hosts_[tenancy.host].machine;
  index_.put(negotiator::Machine{tenancy.claim.slot, live::claimed_slot(machine.ad, tenancy.claim),
                                 machine.origin});
}

void Hosts::release(const Tenancy& tenancy) {
  Host& place = hosts_[tenancy.host];
  mark_stale(tenancy.host);
  place.claimed_whole = false;
  if (tenancy.slot_number == 0) return;
  index_.remove_machine(tenancy.claim.slot);
  place.numbers_taken[tenancy.slot_number - 1] = false;
  place.unclaimed.take(tenancy.claim.piece, -1);
  --place.dynamic_slots;
}

bool Hosts::move_in(const Tenancy& tenancy) {
  Host& place = hosts_[tenancy.host];
  const bool shares = tenancy.slot_number != 0 && place.unoccupied.fits(tenancy.claim.piece);
  if (place.occupants > 0 && !shares) return false;
  place.unoccupied.take(tenancy.claim.piece);
  ++place.occupants;
  return true;
}

void Hosts::move_out(const Tenancy& tenancy) {
  Host& place = hosts_[tenancy.host];
  place.unoccupied.take(tenancy.claim.piece, -1);
  --place.occupants;
}

void Hosts::publish() {
  for (const HostNumber host : stale_) {
    Host& place = hosts_[host];
    place.stale = false;
    if (place.claimed_whole) continue;
    negotiator::Machine slot = place.machine;
    slot.ad = live::carved_slot(std::move(slot.ad), place.unclaimed, place.dynamic_slots);
    index_.put(std::move(slot));
  }
  stale_.clear();
}

void Hosts::mark_stale(HostNumber host) {
  if (!std::exchange(hosts_[host].stale, true)) stale_.push_back(host);
}

}  // namespace parley::simulator
