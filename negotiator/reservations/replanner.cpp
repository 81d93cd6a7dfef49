#include "negotiator/reservations/replanner.h"

#include <set>

#include <boost/range/adaptor/reversed.hpp>
#include <fmt/core.h>

#include "negotiator/reservations/planner.h"

namespace parley::reservations {
namespace {

struct Shortage {
  std::string cause;
  std::vector<std::string> suspects;  // the most junior first
};

// Whether it needs more containers of one stage at once than its machines hold.
std::optional<Shortage> lack_of_machines(const Site& site, const Reservation& reservation,
                                         Interval window) {
  const Definition& definition = reservation.definition;
  if (!next_repeat(reservation.window(), definition.period, window.start).overlaps(window)) {
    return std::nullopt;
  }
  std::map<std::size_t, std::vector<CountCurve::Box>> by_stage;
  for (const Block& block : reservation.blocks) {
    const Interval span = next_repeat(block.span, definition.period, window.start);
    if (span.overlaps(window)) by_stage[block.stage].push_back({span, block.count});
  }
  for (const auto& [stage, boxes] : by_stage) {
    const std::int64_t places = site.inventory.accepted_by(definition.requirements)
                                    .places(definition.stages[stage].container);
    const CountCurve needed = CountCurve::sum_of(boxes);
    for (const auto& [time, count] : needed.keys()) {
      if (count <= places) continue;
      return Shortage{fmt::format("the machines that suit it hold {} of its containers, and it "
                                  "needs {} at {}",
                                  places, count, time_in_words(time)),
                      {reservation.id}};
    }
  }
  return std::nullopt;
}

// A reservation that holds none of what is lacking is not in the way.
bool adds_to(const Resources& held, const Resources& excess) {
  return std::ranges::any_of(
      kResources, [&](Resource resource) { return held[resource] > 0 && excess[resource] > 0; });
}

std::optional<Shortage> lack_of_capacity(const Site& site, const GroupPlan& plan, Interval window) {
  const ResourceCurve load = plan.load.over(window);
  for (const auto& [time, booked] : load.keys()) {
    const std::optional<Resource> resource = lacking(site.capacity, booked);
    if (!resource) continue;
    const Resources excess = booked - site.capacity;
    Shortage shortage{fmt::format("the capacity of {} fell to {}, with {} booked at {}",
                                  plan.state.group, in_words(site.capacity, *resource),
                                  in_words(booked, *resource), time_in_words(time))};
    for (const auto& [number, reservation] : boost::adaptors::reverse(plan.reservations)) {
      if (adds_to(reservation.held_at(time), excess)) shortage.suspects.push_back(reservation.id);
    }
    return shortage;
  }
  return std::nullopt;
}

// One that has begun stays where it is, as its jobs are running.
std::vector<Block> elsewhere(const Site& site, const Reservation& reservation) {
  const Interval extent = extent_of(reservation.blocks);
  const std::int64_t period = reservation.definition.period;
  const Interval next = next_repeat(extent, period, site.now);
  if (next.start < site.now) return {};
  return reallocate(site, reservation, next_repeat(reservation.window(), period, next.start));
}

class Replanner {
 public:
  Replanner(const Site& site, Plans& plans) : site_(site), plans_(plans) {}

  // Does one thing about the shortage.
  void relieve(const Shortage& shortage) {
    for (const std::string& id : shortage.suspects) {
      if (!tried_.insert(id).second) continue;
      const Reservation& suspect = *plans_.find(id);
      std::vector<Block> blocks = elsewhere(site_, suspect);
      if (blocks.empty()) continue;
      const Interval was =
          next_repeat(extent_of(suspect.blocks), suspect.definition.period, site_.now);
      return change(suspect, std::move(blocks),
                    fmt::format("moved from {}, as {}", time_in_words(was.start), shortage.cause));
    }
    change(*plans_.find(shortage.suspects.front()), {}, "displaced, as " + shortage.cause);
  }

  std::vector<Reservation> changed() const {
    std::vector<Reservation> all;
    all.reserve(changed_.size());
    for (const auto& [number, id] : changed_) all.push_back(*plans_.find(id));
    return all;
  }

 private:
  void change(Reservation reservation, std::vector<Block> blocks, std::string note) {
    reservation.blocks = std::move(blocks);
    reservation.replanned = site_.now;
    reservation.note = std::move(note);
    changed_[reservation.number] = reservation.id;
    plans_.apply({.put = {std::move(reservation)}});
  }

  const Site& site_;
  Plans& plans_;
  std::set<std::string> tried_;  // Each gets one search for other room.
  std::map<std::int64_t, std::string> changed_;
};

}  // namespace

bool falls_short(const Site& site, const std::string& group, std::int64_t seconds) {
  const GroupPlan& plan = site.plans.of(group);
  const Interval window{site.now, site.now + seconds};
  return lack_of_capacity(site, plan, window) ||
         std::ranges::any_of(plan.reservations, [&](const auto& entry) {
           return lack_of_machines(site, entry.second, window).has_value();
         });
}

std::vector<Reservation> replan(const Site& site, const std::string& group, Plans& plans) {
  const GroupPlan& plan = plans.of(group);
  const Interval window{site.now, site.now + site.rules.enforcement_window};
  Replanner replanner(site, plans);
  // Those that have lost their machines go first, as their room may save others.
  std::vector<Shortage> stranded;
  for (const auto& [number, reservation] : boost::adaptors::reverse(plan.reservations)) {
    if (auto shortage = lack_of_machines(site, reservation, window)) {
      stranded.push_back(std::move(*shortage));
    }
  }
  for (const Shortage& shortage : stranded) replanner.relieve(shortage);
  while (const auto shortage = lack_of_capacity(site, plan, window)) replanner.relieve(*shortage);
  return replanner.changed();
}

}  // namespace parley::reservations
