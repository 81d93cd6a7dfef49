#pragma once

#include <string>
#include <vector>

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/parse.h"
#include "negotiator/reservations/desk.h"
#include "negotiator/reservations/follower.h"

// A pool with the reservable group "g", on no ledger.
namespace parley::reservations {

using Catch::Contains;
using config::Agent;
using config::Direction;

inline Resources cores(double count, double memory = 0) {
  return Resources::at_least({count, memory});
}

inline Stage stage(std::int64_t count, std::int64_t duration, std::int64_t gang = 1,
                   Resources container = cores(1, 1024)) {
  return {count, gang, duration, container};
}

inline Definition asking(Interval window, std::vector<Stage> stages, Agent agent = Agent::greedy,
                         Mode mode = Mode::all, Direction direction = Direction::early) {
  return {{}, window.start, window.end, 0, mode, agent, direction, {}, std::move(stages)};
}

// Just so many cores throughout the span.
inline Definition exactly(std::int64_t count, Interval span, std::int64_t period = 0) {
  Definition definition = asking(span, {stage(count, span.length(), count)});
  definition.period = period;
  return definition;
}

// "4@[0,4) 6@[2,6)"
inline std::string shown(std::span<const Block> blocks) {
  std::vector<std::string> words;
  words.reserve(blocks.size());
  for (const Block& block : blocks) {
    words.push_back(fmt::format("{}@[{},{})", block.count, block.span.start, block.span.end));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

class Planning {
 public:
  explicit Planning(int quota = 10, std::string knobs = "") : knobs_(std::move(knobs)) {
    set_quota(quota);
    set_machines({fmt::format("Cpus = {0}; Memory = {0} * 2048", quota)});
  }

  void set_quota(int quota) {
    Warnings warnings;
    policy = config::policy_from_text(
        fmt::format("GROUP_NAMES = g\nGROUP_QUOTA_g = {}\nGROUP_RESERVABLE_g = true\n{}", quota,
                    knobs_),
        warnings);
    REQUIRE(warnings.empty());
  }

  // They are partitionable unless they say otherwise.
  void set_machines(const std::vector<std::string>& ads) {
    machines_.clear();
    for (const std::string& attributes : ads) {
      const std::string name = fmt::format("slot1@n{}", machines_.size());
      machines_.push_back(
          {name, classad::parse_ad(fmt::format(
                     "[Name = \"{}\"; PartitionableSlot = true; Requirements = true; {}]", name,
                     attributes))});
    }
  }

  Inventory inventory() const { return {machines_, policy, now}; }

  template <typename Ask>
  Reservation decide(Ask ask) {
    const Inventory pool = inventory();
    Decision decision = ask(Desk(plans, policy, pool, now));
    plans.apply(std::move(decision.change));
    return decision.reservation;
  }
  Reservation book(const Definition& definition, const std::string& user = "ana",
                   const std::string& id = "", const std::string& group = "g") {
    return decide([&](const Desk& desk) { return desk.submit({user}, {id, group, definition}); });
  }
  Reservation update(const std::string& id, const Definition& definition,
                     const Actor& actor = {"ana"}) {
    return decide([&](const Desk& desk) { return desk.update(actor, {id, {}, definition}); });
  }
  void remove(const std::string& id, const Actor& actor = {"ana"}) {
    decide([&](const Desk& desk) { return desk.remove(actor, id); });
  }

  // The blocks, or the refusal's message. Nothing is booked.
  std::string quote(const Definition& definition, const std::string& user = "ana") const {
    try {
      return shown(submitted(definition, user).blocks);
    } catch (const Denial& denial) {
      return denial.what();
    }
  }
  Denial denial(const Definition& definition, const std::string& user = "ana") const {
    try {
      throw Error("it was given " + shown(submitted(definition, user).blocks));
    } catch (const Denial& refusal) {
      return refusal;
    }
  }

  Following follow() {
    Following following = reservations::follow(plans, policy, inventory(), now);
    plans.apply(following.change);
    return following;
  }

  const PlanState& state() const { return plans.of("g").state; }
  std::string blocks_of(const std::string& id) const { return shown(plans.find(id)->blocks); }

  Plans plans;
  config::Policy policy;
  std::int64_t now = 0;

 private:
  Reservation submitted(const Definition& definition, const std::string& user) const {
    return Desk(plans, policy, inventory(), now).submit({user}, {{}, "g", definition}).reservation;
  }

  std::string knobs_;
  std::vector<negotiator::Machine> machines_;
};

inline const std::string kSharedOverTime =
    "RESERVATION_INSTANT_LIMIT = 0.5\nRESERVATION_AVERAGE_LIMIT = 0.1\n"
    "RESERVATION_AVERAGE_WINDOW = 24\n";
inline const std::string kNoGrace = "RESERVATION_REPLAN_GRACE = 0\n";

}  // namespace parley::reservations
