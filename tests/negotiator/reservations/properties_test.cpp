#include <numeric>

#include "tests/negotiator/oracle/dice.h"
#include "tests/negotiator/reservations/planning.h"

namespace parley::reservations {
namespace {

using negotiator::oracle::Dice;
using Plain = std::vector<std::int64_t>;  // by second

constexpr int kPlainLength = 60;

Interval some_span(Dice& dice, int latest_start, int longest) {
  const int start = dice.between(0, latest_start);
  return {start, start + dice.between(1, longest)};
}

std::pair<CountCurve, Plain> some_curve(Dice& dice) {
  std::vector<CountCurve::Box> boxes;
  Plain plain(kPlainLength);
  for (int n = dice.between(0, 8); n > 0; --n) {
    const CountCurve::Box& box =
        boxes.emplace_back(CountCurve::Box{some_span(dice, 40, 15), dice.between(-3, 3)});
    for (std::int64_t t = box.span.start; t < box.span.end; ++t) plain[t] += box.value;
  }
  return {CountCurve::sum_of(boxes), plain};
}

// Equal keys show that equal neighbours are merged, too.
template <typename At>
bool is_curve_of(const CountCurve& curve, At at) {
  std::vector<CountCurve::Key> keys;
  for (int t = 0; t < kPlainLength; ++t) {
    if (at(t) != (keys.empty() ? 0 : keys.back().value)) keys.push_back({t, at(t)});
    if (curve.at(t) != at(t)) return false;
  }
  return curve.keys() == keys;
}

TEST_CASE("curves agree with plain arrays") {
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const auto first = some_curve(dice);
    const auto second = some_curve(dice);
    const Plain& x = first.second;
    const Plain& y = second.second;
    const CountCurve& a = first.first;
    const CountCurve& b = second.first;
    const Interval window = some_span(dice, 30, 25);
    REQUIRE(is_curve_of(a, [&](int t) { return x[t]; }));
    REQUIRE(is_curve_of(a + b, [&](int t) { return x[t] + y[t]; }));
    REQUIRE(is_curve_of(a - b, [&](int t) { return x[t] - y[t]; }));
    CountCurve changed = a;
    changed += b;
    REQUIRE(changed == a + b);
    changed -= a;
    REQUIRE(changed == b);
    REQUIRE(is_curve_of(min(a, b), [&](int t) { return std::min(x[t], y[t]); }));
    REQUIRE(is_curve_of(max(a, b), [&](int t) { return std::max(x[t], y[t]); }));
    REQUIRE(is_curve_of(a.within(window), [&](int t) {
      return window.overlaps({t, t + 1}) * x[t];
    }));
    REQUIRE(is_curve_of(CountCurve(a).mirrored().shifted(kPlainLength - 1), [&](int t) {
      return t == kPlainLength - 1 ? 0 : x[kPlainLength - 2 - t];
    }));
  }
}

constexpr int kFarEnough = 260;  // for every start, and then two maximum periods and a window

Plain unrolled(std::span<const Use> uses, Resource resource) {
  Plain plain(kFarEnough);
  for (const Use& use : uses) {
    for (std::int64_t shift = 0;
         shift<kFarEnough; shift += use.period> 0 ? use.period : kFarEnough) {
      const std::int64_t end = std::min<std::int64_t>(use.span.end + shift, kFarEnough);
      for (std::int64_t t = use.span.start + shift; t < end; ++t) plain[t] += use.amounts[resource];
    }
  }
  return plain;
}

TEST_CASE("the load of a recurring window is the most over all its repeats") {
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    std::vector<Use> uses;
    for (int n = dice.between(0, 6); n > 0; --n) {
      const int period = dice.pick(std::array{0, 0, 6, 8, 24});
      uses.push_back(
          {some_span(dice, 120, period > 0 ? period : 40), period, {{dice.between(1, 4)}}});
    }
    const int period = dice.pick(std::array{4, 6, 8, 24});
    const Interval window = some_span(dice, 30, period);
    const Plain plain = unrolled(uses, kCpus);
    const CountCurve worst =
        Load(uses).worst(window, period).map([](const Resources& all) { return all[kCpus]; });
    REQUIRE(is_curve_of(worst, [&](int time) {
      std::int64_t most = 0;
      for (int t = time; t < kFarEnough; t += period) most = std::max(most, plain[t]);
      return window.overlaps({time, time + 1}) * most;
    }));
  }
}

Definition some_definition(Dice& dice, std::int64_t now) {
  const int period = dice.pick(std::array{0, 0, 0, 12, 24});
  Definition definition =
      asking(some_span(dice, 40, period > 0 ? period : 50).shifted(now), {},
             static_cast<Agent>(dice.between(0, 2)), static_cast<Mode>(dice.between(0, 3)),
             static_cast<Direction>(dice.between(0, 1)));
  definition.period = period;
  for (int n = dice.between(1, 2); n > 0; --n) {
    const int gang = dice.between(1, 3);
    definition.stages.push_back(stage(gang * dice.between(1, 3), dice.between(1, 6), gang,
                                      cores(dice.between(1, 4) / 2.0, 1024 * dice.between(1, 5))));
  }
  return definition;
}

// Of all users if none is named.
std::vector<Use> uses_in(const Plans& plans, const std::string& user = "") {
  std::vector<Use> uses;
  for (const auto& [number, one] : plans.of("g").reservations) {
    if (user.empty() || one.owner == user) std::ranges::copy(one.uses(), std::back_inserter(uses));
  }
  return uses;
}

bool keeps_policy(const Planning& pool) {
  const config::PlanRules& rules = pool.policy.reservations->rules_for(1);
  const Resources capacity = pool.inventory().capacity(1);
  for (const Resource resource : {kCpus, kMemory}) {
    const auto whole = static_cast<double>(capacity[resource]);
    if (std::ranges::max(unrolled(uses_in(pool.plans), resource)) > capacity[resource])
      return false;
    for (const char* user : {"ana", "bo"}) {
      const Plain own = unrolled(uses_in(pool.plans, user), resource);
      if (static_cast<double>(std::ranges::max(own)) > rules.instant_limit * whole) return false;
      for (auto start = own.begin(); start + rules.average_window < own.end(); ++start) {
        if (std::accumulate(start, start + rules.average_window, 0.0) >
            rules.average_limit * whole * static_cast<double>(rules.average_window)) {
          return false;
        }
      }
    }
  }
  return true;
}

bool meets_definition(const Reservation& booked, std::int64_t step) {
  const Definition& definition = booked.definition;
  std::map<std::size_t, std::int64_t> counts;
  for (const Block& block : booked.blocks) {
    const Stage& asked = definition.stages[block.stage];
    const auto comes_too_late = [&](const Block& other) {
      return other.stage < block.stage && other.span.end > block.span.start;
    };
    if (block.span.start < booked.arrival || block.span.end > definition.deadline ||
        block.span.start % step != 0 || block.span.length() != round_up(asked.duration, step) ||
        block.count % asked.gang != 0 ||
        (is_ordered(definition.mode) && std::ranges::any_of(booked.blocks, comes_too_late))) {
      return false;
    }
    counts[block.stage] += block.count;
  }
  return counts.size() == (definition.mode == Mode::any ? 1 : definition.stages.size()) &&
         std::ranges::all_of(counts, [&](const auto& entry) {
           return entry.second == definition.stages[entry.first].count;
         });
}

TEST_CASE("no accepted set breaks a policy, and a failed update changes nothing") {
  int accepted = 0;
  int failed_updates = 0;
  for (int seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    const int step = dice.between(1, 2);
    Planning pool(12,
                  fmt::format("RESERVATION_MAX_PERIOD = 24\nRESERVATION_AVERAGE_WINDOW = 16\n"
                              "RESERVATION_INSTANT_LIMIT = 0.75\nRESERVATION_AVERAGE_LIMIT = 0.25\n"
                              "RESERVATION_STEP = {}\nRESERVATION_POLICY = {}",
                              step, seed % 2 == 0 ? "capacity-over-time" : "no-overcommit"));
    for (int round = 0; round < 40; ++round, ++pool.now) {
      CAPTURE(seed, round);
      const GroupPlan before = pool.plans.of("g");
      const std::string id = fmt::format("r{}", dice.between(1, 16));
      const Definition wanted = some_definition(dice, pool.now);
      const bool updates = pool.plans.find(id) != nullptr;
      try {
        const Reservation booked = updates ? pool.update(id, wanted, {"root", true})
                                           : pool.book(wanted, dice.chance(50) ? "ana" : "bo");
        ++accepted;
        REQUIRE(meets_definition(booked, step));
        REQUIRE(keeps_policy(pool));
        if (dice.chance(10)) pool.remove(booked.id, {booked.owner});
      } catch (const Denial&) {
        failed_updates += updates ? 1 : 0;
        REQUIRE((pool.plans.of("g").reservations == before.reservations));
      }
      const Interval all{0, kFarEnough};
      REQUIRE((pool.plans.of("g").load.over(all) == Load(uses_in(pool.plans)).over(all)));
    }
  }
  CHECK(accepted > 300);
  CHECK(failed_updates > 100);
}

TEST_CASE("after replanning, all that is left fits and meets its definition") {
  int moved = 0;
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Planning pool(12, kNoGrace + "RESERVATION_ENFORCEMENT_WINDOW = 300");
    for (int round = 0; round < 15; ++round) {
      const Definition wanted = some_definition(dice, 0);
      if (pool.quote(wanted).find('@') != std::string::npos) {
        pool.book(wanted);
      }
    }
    pool.set_quota(dice.between(3, 9));
    for (const Reservation& changed : pool.follow().change.put) {
      moved += changed.displaced() ? 0 : 1;
      REQUIRE((changed.displaced() || meets_definition(changed, 1)));
    }
    REQUIRE(keeps_policy(pool));
  }
  CHECK(moved > 20);
}

}  // namespace
}  // namespace parley::reservations
