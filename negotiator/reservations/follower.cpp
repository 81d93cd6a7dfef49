#include "negotiator/reservations/follower.h"

#include <fmt/core.h>

#include "config/groups.h"
#include "negotiator/reservations/replanner.h"

namespace parley::reservations {
namespace {

using negotiator::Booking;

constexpr std::int64_t kDay = 86'400;
// A recurring reservation is unrolled for a day ahead, within these bounds.
constexpr std::int64_t kFewestRepeatsShown = 2;
constexpr std::int64_t kMostRepeatsShown = 32;

Booking booking_of(const Reservation& reservation, std::int64_t now) {
  const Definition& definition = reservation.definition;
  const std::int64_t period = definition.period;
  const std::int64_t repeats =
      period == 0 ? 1 : std::clamp(kDay / period + 1, kFewestRepeatsShown, kMostRepeatsShown);
  Booking booking{reservation.id, reservation.group, reservation.owner, definition.requirements};
  for (const Block& block : reservation.blocks) {
    const Stage& stage = definition.stages[block.stage];
    booking.gang = booking.gang || stage.gang > 1;
    Interval span = next_repeat(block.span, period, now);
    for (std::int64_t n = 0; n < repeats && span.end > now; ++n, span = span.shifted(period)) {
      booking.spans.push_back({span.start, span.end, block.count, stage.container.amounts()});
    }
  }
  std::ranges::stable_sort(booking.spans, {}, &Booking::Span::start);
  return booking;
}

// Its past still counts against its owner's average. One that was displaced stays a day at least,
// so that its owner can learn why.
bool may_forget(const Reservation& reservation, const config::PlanRules& rules, std::int64_t now) {
  const bool over = reservation.ended(now - rules.average_window);
  if (!reservation.displaced()) return over;
  return now - reservation.replanned.value_or(0) >= kDay &&
         (over || reservation.definition.period != 0);
}

std::vector<Subgroup> subgroups_at(const GroupPlan& plan, std::int64_t time) {
  std::map<std::string_view, Resources> before;
  for (const Subgroup& subgroup : plan.state.subgroups) before[subgroup.id] = subgroup.quota;

  std::vector<Subgroup> subgroups;
  std::size_t unchanged = 0;
  for (const auto& [number, reservation] : plan.reservations) {
    if (!reservation.open(time) || time < reservation.arrival) continue;
    subgroups.push_back({reservation.id, reservation.held_at(time)});
    const auto [old, added] = before.try_emplace(reservation.id);
    if (!added && old->second == subgroups.back().quota) ++unchanged;
  }
  if (unchanged == before.size()) return plan.state.subgroups;
  std::ranges::stable_sort(subgroups, {}, [&](const Subgroup& subgroup) {
    return subgroup.quota - before.at(subgroup.id);
  });
  return subgroups;
}

class Follower {
 public:
  Follower(const Plans& plans, const config::Policy& policy, const Inventory& inventory,
           std::int64_t now)
      : plans_(&plans), policy_(policy), inventory_(inventory), now_(now) {}

  Following run() {
    std::map<std::string, config::GroupId> groups;  // The root stands for one that is gone.
    for (const auto& [name, plan] : plans_->groups()) {
      groups[name] = config::find_group(policy_.groups, name).value_or(config::kRootGroup);
    }
    for (const auto& [group, rules] : policy_.reservations->plans) {
      groups[to_lower(policy_.groups[group].name)] = group;
    }
    for (const auto& [name, group] : groups) follow_group(name, group);
    for (auto& [number, booking] : bookings_) result_.bookings.push_back(std::move(booking));
    return std::move(result_);
  }

 private:
  Site site_of(config::GroupId group) const {
    return {*plans_, inventory_, policy_.reservations->rules_for(group), inventory_.capacity(group),
            now_};
  }

  void follow_group(const std::string& name, config::GroupId group) {
    const bool reservable = policy_.reservations->plans.contains(group);
    if (!reservable && plans_->of(name).reservations.empty()) {
      return result_.change.dropped_groups.push_back(name);
    }
    const config::PlanRules& rules = policy_.reservations->rules_for(group);
    PlanState state{reservable ? policy_.groups[group].name : plans_->of(name).state.group,
                    inventory_.capacity(group), mend(name, group)};
    const GroupPlan& plan = plans_->of(name);
    state.subgroups = subgroups_at(plan, round_up(now_, rules.step));
    if (state != plan.state) result_.change.states.push_back(std::move(state));

    for (const auto& [number, reservation] : plan.reservations) {
      if (may_forget(reservation, rules, now_)) result_.change.erased.push_back(reservation.id);
      if (reservation.open(now_)) add_booking(reservation);
    }
  }

  // Returns since when the plan has been short, if it still is. It looks a grace period beyond the
  // enforcement window, so that a known shortage is dealt with as soon as it comes into that.
  std::optional<std::int64_t> mend(const std::string& name, config::GroupId group) {
    const config::PlanRules& rules = policy_.reservations->rules_for(group);
    const auto is_short = [&](std::int64_t beyond) {
      return falls_short(site_of(group), name, rules.enforcement_window + beyond);
    };
    if (!is_short(rules.replan_grace)) return std::nullopt;
    const std::int64_t since = std::min(now_, plans_->of(name).state.short_since.value_or(now_));
    expect_change(since + rules.replan_grace);
    if (!plans_->of(name).state.short_since && rules.replan_grace > 0) {
      result_.events.push_back(fmt::format(
          "{} has booked more than it now has; unless that changes, it is replanned from {} on",
          name, time_in_words(since + rules.replan_grace)));
    }
    if (now_ < since + rules.replan_grace || !is_short(0)) return since;

    if (!replanned_) plans_ = &replanned_.emplace(*plans_);
    for (Reservation& changed : replan(site_of(group), name, *replanned_)) {
      result_.events.push_back(fmt::format("reservation {} was {}", changed.id, changed.note));
      result_.change.put.push_back(std::move(changed));
    }
    return is_short(rules.replan_grace) ? std::optional(since) : std::nullopt;
  }

  void add_booking(const Reservation& reservation) {
    if (reservation.definition.period == 0) expect_change(reservation.definition.deadline);
    Booking booking = booking_of(reservation, now_);
    for (const Booking::Span& span : booking.spans) {
      expect_change(span.start);
      expect_change(span.end);
    }
    if (!booking.spans.empty()) bookings_.emplace(reservation.number, std::move(booking));
  }

  void expect_change(std::int64_t time) {
    if (time > now_) result_.next_change = std::min(result_.next_change, time);
  }

  const Plans* plans_;  // the caller's, until one has to be replanned
  std::optional<Plans> replanned_;
  const config::Policy& policy_;
  const Inventory& inventory_;
  std::int64_t now_;
  std::map<std::int64_t, Booking> bookings_;
  Following result_;
};

}  // namespace

Following follow(const Plans& plans, const config::Policy& policy, const Inventory& inventory,
                 std::int64_t now) {
  return Follower(plans, policy, inventory, now).run();
}

}  // namespace parley::reservations
