#include "negotiator/reservations/plans.h"

#include "classad/support/text.h"

namespace parley::reservations {
namespace {

// Uses are gathered first, so that each curve is walked once however many reservations change.
class GatheredUses {
 public:
  void add(GroupPlan& plan, const Reservation& reservation) {
    const std::vector<Use> uses = reservation.uses();
    for (Load* load : {&plan.load, &plan.user_loads[reservation.owner]}) {
      std::ranges::copy(uses, std::back_inserter(uses_[load]));
    }
  }

  void apply(void (Load::*change)(std::span<const Use>)) const {
    for (const auto& [load, uses] : uses_) (load->*change)(uses);
  }

 private:
  std::map<Load*, std::vector<Use>> uses_;
};

}  // namespace

Resources PlanState::remainder() const {
  Resources left = capacity;
  for (const Subgroup& subgroup : subgroups) left = left - subgroup.quota;
  return max(left, Resources());
}

const Load& GroupPlan::load_of(const std::string& user) const {
  static const Load kNoLoad;
  const auto found = user_loads.find(user);
  return found == user_loads.end() ? kNoLoad : found->second;
}

const GroupPlan& Plans::of(std::string_view group) const {
  static const GroupPlan kNoPlan;
  const auto found = groups_.find(to_lower(group));
  return found == groups_.end() ? kNoPlan : found->second;
}

const Reservation* Plans::find(std::string_view id) const {
  const auto place = places_.find(id);
  if (place == places_.end()) return nullptr;
  return &groups_.at(place->second.group).reservations.at(place->second.number);
}

void Plans::apply(PlanChange change) {
  GatheredUses leaving;
  const auto erase = [&](const std::string& id) {
    const auto place = places_.extract(id);
    if (place.empty()) return;
    GroupPlan& plan = groups_.at(place.mapped().group);
    leaving.add(plan, plan.reservations.extract(place.mapped().number).mapped());
  };
  std::ranges::for_each(change.erased, erase);
  std::ranges::for_each(change.put, erase, &Reservation::id);
  leaving.apply(&Load::remove);

  GatheredUses coming;
  for (Reservation& reservation : change.put) {
    const Place& place =
        places_[reservation.id] = {to_lower(reservation.group), reservation.number};
    GroupPlan& plan = groups_[place.group];
    if (plan.state.group.empty()) plan.state.group = reservation.group;
    coming.add(plan, reservation);
    last_number_ = std::max(last_number_, place.number);
    plan.reservations.emplace(place.number, std::move(reservation));
  }
  coming.apply(&Load::add);

  for (PlanState& state : change.states) {
    GroupPlan& plan = groups_[to_lower(state.group)];
    plan.state = std::move(state);
  }
  for (const std::string& group : change.dropped_groups) groups_.erase(to_lower(group));
  last_number_ = std::max(last_number_, change.last_number);
}

}  // namespace parley::reservations
