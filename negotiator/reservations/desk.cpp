#include "negotiator/reservations/desk.h"

#include <fmt/core.h>

#include "config/groups.h"
#include "config/macro/syntax.h"
#include "negotiator/reservations/planner.h"

namespace parley::reservations {
namespace {

bool administers(const Actor& actor, const config::PlanRules& rules) {
  return actor.admin || rules.admins.includes(actor.user);
}

void check_may_submit(const Actor& actor, const config::PlanRules& rules, std::string_view group) {
  if (administers(actor, rules) || rules.submitters.includes(actor.user)) return;
  throw Denial(
      Limit::rights,
      fmt::format("{} may not book in {}; ask an admin, who sets RESERVATION_SUBMITTERS_{}",
                  actor.user, group, group));
}

void check_id(std::string_view id) {
  constexpr std::size_t kLongest = 128;
  const auto is_allowed = [](char c) {
    return (config::is_name_character(c) && c != '/') || c == '-' || c == ':';
  };
  if (id.size() <= kLongest && std::ranges::all_of(id, is_allowed)) return;
  throw Denial(Limit::definition,
               fmt::format("{} is no id; use up to {} letters, digits, '.', '_', ':' and '-'",
                           config::excerpt(id), kLongest));
}

void check_repeats(const Reservation& known, const Actor& actor, const Request& request) {
  if (known.owner != actor.user || !equal_ignoring_case(known.group, request.group) ||
      known.definition != request.definition) {
    throw Denial(Limit::identity,
                 fmt::format("reservation {} exists with another definition, group or owner; "
                             "choose another id, or use 'parley reserve update'",
                             known.id));
  }
  if (known.displaced()) {
    throw Denial(Limit::identity,
                 fmt::format("reservation {} was {}; 'parley reserve update' books it again",
                             known.id, known.note));
  }
}

bool answers(const Reservation& reservation, const Query& query) {
  if (!query.id.empty()) return reservation.id == query.id;
  return next_repeat(reservation.window(), reservation.definition.period, query.interval.start)
      .overlaps(query.interval);
}

}  // namespace

Decision Desk::submit(const Actor& actor, const Request& request) const {
  const config::GroupId group = reservable(request.group);
  const std::string& group_name = policy_.groups[group].name;
  check_may_submit(actor, policy_.reservations->rules_for(group), group_name);
  check_id(request.id);
  if (const Reservation* known = plans_.find(request.id)) {
    check_repeats(*known, actor, request);
    return {*known};
  }
  if (plans_.size() >= kMostReservations) {
    throw Denial(Limit::size,
                 fmt::format("a pool may have {} reservations; remove some", kMostReservations));
  }
  Reservation wanted{request.id, plans_.last_number(), group_name, actor.user, now_};
  do {
    ++wanted.number;
    if (request.id.empty()) wanted.id = fmt::format("r{}", wanted.number);
  } while (plans_.find(wanted.id) != nullptr);
  return book(std::move(wanted), request.definition);
}

Decision Desk::update(const Actor& actor, const Request& request) const {
  const Reservation& old = managed_by(actor, request.id, request.group);
  check_may_submit(actor, rules_of(old.group), old.group);
  return book({old.id, old.number, old.group, old.owner, old.accepted}, request.definition);
}

Decision Desk::remove(const Actor& actor, const std::string& id, const std::string& group) const {
  const Reservation& old = managed_by(actor, id, group);
  PlanState state = plans_.of(old.group).state;
  std::erase_if(state.subgroups, [&](const Subgroup& subgroup) { return subgroup.id == id; });
  return {old, {.erased = {id}, .states = {state}}};
}

std::vector<const Reservation*> Desk::list(const Actor& actor, const Query& query) const {
  if (query.interval.length() < 0) {
    throw Denial(Limit::definition, "the interval ends before it starts; swap its times");
  }
  if (!query.group.empty() && plans_.of(query.group).state.group.empty()) reservable(query.group);
  std::vector<const Reservation*> found;
  for (const auto& [group, plan] : plans_.groups()) {
    if (!query.group.empty() && !equal_ignoring_case(group, query.group)) continue;
    const config::PlanRules& rules = rules_of(group);
    const bool sees_all = administers(actor, rules) || rules.listers.includes(actor.user);
    for (const auto& [number, reservation] : plan.reservations) {
      const bool visible = sees_all || reservation.owner == actor.user;
      if (visible && answers(reservation, query)) found.push_back(&reservation);
    }
  }
  return found;
}

config::GroupId Desk::reservable(const std::string& group) const {
  const std::optional<config::GroupId> id = config::find_group(policy_.groups, group);
  if (id && policy_.reservations->plans.contains(*id)) return *id;
  std::vector<std::string_view> names;
  for (const auto& [other, rules] : policy_.reservations->plans) {
    names.push_back(policy_.groups[other].name);
  }
  const auto meant = id ? std::nullopt : nearest(group, names);
  throw Denial(
      Limit::definition,
      fmt::format("the group {} is not reservable; {}", config::excerpt(group),
                  meant ? fmt::format("did you mean {}?", *meant)
                        : "GROUP_RESERVABLE_<group> = true gives a plan to a group in GROUP_NAMES "
                          "that has no subgroups"));
}

const config::PlanRules& Desk::rules_of(const std::string& group) const {
  return policy_.reservations->rules_for(
      config::find_group(policy_.groups, group).value_or(config::kRootGroup));
}

const Reservation& Desk::managed_by(const Actor& actor, const std::string& id,
                                    const std::string& group) const {
  const Reservation* found = plans_.find(id);
  if (found == nullptr || (!group.empty() && !equal_ignoring_case(group, found->group))) {
    throw Denial(Limit::unknown,
                 fmt::format("there is no reservation {}{}; 'parley reserve list' shows them",
                             config::excerpt(id), group.empty() ? "" : " in that group"));
  }
  if (found->owner == actor.user || administers(actor, rules_of(found->group))) return *found;
  throw Denial(Limit::rights,
               fmt::format("{} may not change reservation {}; only its owner, {}, or an admin may",
                           actor.user, id, found->owner));
}

Decision Desk::book(Reservation wanted, const Definition& definition) const {
  const config::GroupId group = reservable(wanted.group);
  const Site site{plans_, inventory_, policy_.reservations->rules_for(group),
                  inventory_.capacity(group), now_};
  validate(definition, site.rules, now_);
  wanted.definition = definition;
  wanted.arrival = definition.arrival.value_or(now_);
  wanted.blocks = allocate(site, wanted);
  return {wanted, {.put = {wanted}}};
}

}  // namespace parley::reservations
