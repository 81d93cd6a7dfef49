#include "negotiator/reservations/room.h"

namespace parley::reservations {

// The load of all groups' other reservations that can run only on this one's machines. `takes` says
// what one of their containers counts for.
template <typename Takes>
Load Room::confined_load(Takes takes) const {
  std::map<std::string_view, bool> confined;
  std::vector<Use> uses;
  const bool recurs = wanted_.definition.period != 0;
  for (const auto& [name, plan] : site_.plans.groups()) {
    for (const auto& [number, other] : plan.reservations) {
      const Definition& definition = other.definition;
      const bool meets = recurs || definition.period != 0 || other.window().overlaps(window_);
      if (!meets || number == wanted_.number) continue;
      const auto [verdict, added] = confined.try_emplace(definition.requirements);
      if (added) {
        verdict->second = machines_.includes(site_.inventory.accepted_by(definition.requirements));
      }
      if (!verdict->second) continue;
      for (const Block& block : other.blocks) {
        const Resources each = takes(definition.stages[block.stage].container);
        if (each != Resources())
          uses.push_back({block.span, definition.period, each * block.count});
      }
    }
  }
  return Load(uses);
}

Room::Room(const Site& site, const Reservation& wanted, Interval window, bool mirrored)
    : site_(site),
      wanted_(wanted),
      machines_(site.inventory.accepted_by(wanted.definition.requirements)),
      window_(window),
      mirrored_(mirrored) {
  const GroupPlan& plan = site.plans.of(wanted.group);
  const std::vector<Use> replaced = site.uses_replaced_by(wanted);
  load_ = worst(plan.load, replaced);
  if (site.rules.instant_limit < 1) user_load_ = worst(plan.load_of(wanted.owner), replaced);
  if (!std::ranges::all_of(machines_.members, std::identity())) {
    machines_load_ = worst(confined_load(std::identity()));
  }
}

ResourceCurve Room::load_with(std::span<const Block> own) const { return load_ + own_curve(own); }

CountCurve Room::containers(std::size_t stage, std::span<const Block> own, Limit narrowest) const {
  const Resources& size = wanted_.definition.stages[stage].container;
  const ResourceCurve mine = own_curve(own);
  const auto within = [&](const Resources& limit, const ResourceCurve& taken) {
    return mine.empty() ? fitting(limit, taken, size) : fitting(limit, taken + mine, size);
  };
  CountCurve room = within(site_.capacity, load_);
  if (narrowest >= Limit::machines) {
    if (machines_load_) room = min(room, within(machines_.total, *machines_load_));
    if (const auto places = places_left(size, own)) room = min(room, *places);
  }
  if (narrowest >= Limit::instant && user_load_) {
    room = min(room, within(share_of(site_.capacity, site_.rules.instant_limit), *user_load_));
  }
  return room;
}

ResourceCurve Room::worst(const Load& load, std::span<const Use> less) const {
  ResourceCurve curve = load.worst(window_, wanted_.definition.period, less);
  return mirrored_ ? std::move(curve).mirrored() : std::move(curve);
}

ResourceCurve Room::own_curve(std::span<const Block> own) const {
  std::vector<ResourceCurve::Box> boxes;
  boxes.reserve(own.size());
  for (const Block& block : own) boxes.push_back({block.span, wanted_.amounts_of(block)});
  return ResourceCurve::sum_of(boxes);
}

CountCurve Room::fitting(const Resources& limit, const ResourceCurve& taken,
                         const Resources& size) const {
  const std::int64_t most = how_many_fit(limit, size);
  const auto lost = [&](const Resources& used) { return most - how_many_fit(limit - used, size); };
  return CountCurve(mirrored_ ? window_.mirrored() : window_, most) - taken.map(lost);
}

// Totals overstate what machines hold, as a container cannot span two. So count the places for this
// size, less those that containers at least as large must take. Empty if totals tell the truth.
std::optional<CountCurve> Room::places_left(const Resources& size,
                                            std::span<const Block> own) const {
  const std::int64_t places = machines_.places(size);
  if (places >= how_many_fit(machines_.total, size)) return std::nullopt;

  const std::int64_t most_each = machines_.all_carvable() ? kNever : 1;
  const auto places_taken_by = [&](const Resources& other) {
    return Resources{{std::min(how_many_fit(other, size), most_each)}};
  };
  std::vector<ResourceCurve::Box> mine;
  mine.reserve(own.size());
  for (const Block& block : own) {
    const Resources each = places_taken_by(wanted_.definition.stages[block.stage].container);
    mine.push_back({block.span, each * block.count});
  }
  return fitting({{places}}, worst(confined_load(places_taken_by)) + ResourceCurve::sum_of(mine),
                 {{1}});
}

}  // namespace parley::reservations
