#include "tests/negotiator/oracle/checks.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "tests/negotiator/oracle/filters.h"
#include "tests/negotiator/oracle/shares.h"
#include "tests/negotiator/oracle/simulation.h"

namespace parley::negotiator::oracle {
namespace {

using accountant::Cycle;
using accountant::Eviction;
using accountant::Match;
using Lines = std::vector<std::string>;

// To six places, and never at a halfway point that sums of weights land on.
double to_six_places(double figure) { return std::floor(figure * 1e6 + 0.4321) / 1e6; }
double as_it_is(double figure) { return figure; }

Lines lines_of(const Cycle& cycle, double (*shown)(double)) {
  Lines lines;
  for (const Match& match : cycle.matches) {
    std::string line =
        fmt::format("{} {} of {} in {} takes {} at {}", match.schedd, match.job, match.submitter,
                    match.group, match.machine, shown(match.weight));
    for (const Eviction& victim : match.evictions) {
      line += fmt::format("; {} of {} in {} goes by {} at {}", victim.slot, victim.submitter,
                          victim.group, to_string(victim.rule), shown(victim.weight));
    }
    lines.push_back(line);
  }
  for (const accountant::GroupShare& group : cycle.groups) {
    lines.push_back(fmt::format("{} has quota {} (own {}), demand {}, usage {} (own {})",
                                group.name, shown(group.quota), shown(group.own_quota),
                                shown(group.demand), shown(group.usage), shown(group.own_usage)));
  }
  for (const accountant::LimitUse& limit : cycle.limits) {
    if (shown(limit.used) == 0) continue;
    lines.push_back(fmt::format("{} uses {} of {}", limit.name, shown(limit.used), limit.size));
  }
  return lines;
}

Lines lines_of(const Pool& pool, const Plan& plan) {
  Lines lines = lines_of(plan.cycle, as_it_is);
  for (const accountant::SubmitterShare& share : plan.cycle.submitters) {
    lines.push_back(fmt::format("{} wants {}, has {}", share.name, share.demand, share.usage));
  }
  for (const Waiting& waiting : plan.waiting) {
    std::string line = fmt::format("{} waits, {} {}:", waiting.submitter, to_string(waiting.reason),
                                   waiting.subject);
    for (const std::size_t job : waiting.jobs) {
      line += fmt::format(" {} {}", pool.jobs[job].id.schedd, pool.jobs[job].id.text());
    }
    for (const Objection& objection : waiting.objections) {
      line += fmt::format("; {} on {}: {}", objection.rule, objection.machines, objection.text);
    }
    lines.push_back(line);
  }
  for (const Dismissal& gone : plan.dismissals) {
    lines.push_back(
        fmt::format("{} {} leaves {}: {}", gone.schedd, gone.job, gone.slot, gone.cause));
  }
  lines.push_back(fmt::format("look again at {}", plan.look_again_at.value_or(0)));
  return lines;
}

std::string first_difference(const Lines& got, const Lines& wanted) {
  const auto [a, b] = std::mismatch(got.begin(), got.end(), wanted.begin(), wanted.end());
  if (a == got.end() && b == wanted.end()) return {};
  return fmt::format("line {}\n   got: {}\nwanted: {}", a - got.begin() + 1,
                     a == got.end() ? "nothing" : *a, b == wanted.end() ? "nothing" : *b);
}

}  // namespace

std::string difference(const Cycle& fast, const Cycle& naive) {
  return first_difference(lines_of(fast, to_six_places), lines_of(naive, to_six_places));
}

std::string difference(const Pool& pool, const Plan& plan, const Pool& other_pool,
                       const Plan& other) {
  return first_difference(lines_of(other_pool, other), lines_of(pool, plan));
}

std::string waiting_fault(const Pool& pool, const Plan& plan, const NaivePlan& naive) {
  std::map<std::size_t, bool> unexplained = naive.waiting;
  const bool carves = std::any_of(pool.machines.begin(), pool.machines.end(), [](auto& machine) {
    return machine.ad.find(classad::Name("PartitionableSlot")) != nullptr;
  });
  const auto fault = [&](std::size_t job, std::string_view what) {
    return fmt::format("{} {} {}", pool.jobs[job].id.schedd, pool.jobs[job].id.text(), what);
  };
  for (const Waiting& waiting : plan.waiting) {
    for (const std::size_t job : waiting.jobs) {
      const auto fits = unexplained.extract(job);
      if (!fits) return fault(job, "has a reason too many");
      const bool objected = waiting.reason == Reason::placement || waiting.reason == Reason::gang;
      if (objected == waiting.objections.empty()) return fault(job, "has the wrong objections");
      // A malformed job, or a gang that lacks members, is told that first.
      if (pool.requirements_change || objected) continue;
      const bool said_to_fit = waiting.reason != Reason::fits_nowhere;
      if (fits.mapped() && !said_to_fit) return fault(job, "does fit somewhere");
      // A part of a machine may suit a job where the whole does not.
      const bool may_suit_a_part = carves && waiting.reason != Reason::busy;
      if (!fits.mapped() && said_to_fit && !may_suit_a_part) return fault(job, "fits nowhere");
    }
  }
  return unexplained.empty() ? "" : fault(unexplained.begin()->first, "has no reason");
}

std::string broken_bound(const Pool& pool, const Cycle& cycle) {
  const std::vector<Slot> slots = read_slots(pool);
  std::map<std::string, Holding> holdings;
  for (const Slot& slot : slots) holdings[slot.name] = slot.holding;
  Shares shares = shares_of(pool, slots);
  Simulation simulation(pool);
  for (const Match& match : cycle.matches) {
    const Shares before = shares;
    shares.add({match.submitter, match.weight, simulation.start(match)});
    for (const Eviction& victim : match.evictions) {
      const auto holding = holdings.extract(victim.slot);
      if (!holding) return fmt::format("{} is evicted twice", victim.slot);
      shares.remove(holding.mapped());
    }
    const bool regroups =
        pool.policy.groups[pool.policy.group_of(match.submitter)].autoregroup.value;
    const bool critical = Asker(pool, simulation.job_of(match)).priority_class.critical;
    if (!regroups && !critical && !before.keeps_caps(shares, match.submitter)) {
      return fmt::format("job {} passes a cap", match.job);
    }
    if (!before.keeps_ceiling_and_limits(shares, match.submitter)) {
      return fmt::format("job {} passes a ceiling or a limit", match.job);
    }
  }
  return {};
}

std::string broken_rule(const Pool& pool, const Cycle& cycle) {
  const Reader read(pool);
  const std::vector<Slot> slots = read_slots(pool);
  const auto slot_named = [&](const std::string& name) -> std::size_t {
    return std::ranges::find(slots, name, &Slot::name) - slots.begin();
  };
  const Simulation untouched(pool);
  const auto asker_of = [&](const Match& match) { return Asker(pool, untouched.job_of(match)); };

  Guests guests = read_guests(pool, slots);
  for (auto match = cycle.matches.begin(); match != cycle.matches.end(); ++match) {
    const Asker job = asker_of(*match);
    const std::size_t host = slot_named(match->machine);
    Outlook outlook{pool, read, slots, guests, job};
    for (const Eviction& victim : match->evictions)
      outlook.victims.push_back(slot_named(victim.slot));
    if (const std::string_view rule = refusing_rule(outlook, host); !rule.empty()) {
      return fmt::format("job {} breaks the rule of {}", match->job, rule);
    }
    for (const std::size_t victim : outlook.victims) evict_guest(guests, victim);
    guests.push_back({job, host});

    const bool more_follow =
        match + 1 != cycle.matches.end() && asker_of(match[1]).shares_cluster_with(job);
    if (!more_follow && staying_in_cluster(guests, job) < job.wishes.gang_size) {
      return fmt::format("the gang of job {} starts in part", match->job);
    }
  }
  return {};
}

std::string needless_eviction(const Pool& pool, const Cycle& cycle) {
  const auto by_rank = [](const Eviction& victim) {
    return victim.rule == accountant::EvictionRule::rank;
  };
  Simulation simulation(pool);
  for (const Match& match : cycle.matches) {
    if (!std::all_of(match.evictions.begin(), match.evictions.end(), by_rank)) {
      Pool peaceful = simulation.pool();
      peaceful.jobs = {simulation.job_of(match)};
      peaceful.policy.consider_preemption.value = false;
      for (config::Group& group : peaceful.policy.groups) group.autoregroup.value = false;
      const std::vector<Match> matches = negotiate_naively(peaceful).cycle.matches;
      if (!matches.empty()) return fmt::format("{} had room for {}", matches[0].machine, match.job);
    }
    simulation.start(match);
  }
  return {};
}

}  // namespace parley::negotiator::oracle
