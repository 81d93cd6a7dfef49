#include "collector/htcondor/regroup.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "classad/parse.h"
#include "collector/htcondor/ads.h"

namespace parley::htcondor {
namespace {

// By machine: whether its claim ids cannot serve its matches. An eviction or a hold ties a match to
// its place.
std::vector<bool> contested_machines(std::span<const Placed> matches, const Survey& survey,
                                     const MachineNames& held) {
  std::vector<const Placed*> first(survey.machines.size());
  std::vector<bool> contested(survey.machines.size());
  for (const Placed& placed : matches) {
    if (!placed.is_carved()) continue;
    const Placed*& earlier = first[placed.machine];
    const bool must_follow =
        earlier != nullptr && !has_consumption_policy(survey.machines[placed.machine].ad);
    if (claim_ids_of(survey, placed.machine) == 0 ||
        (must_follow && !placed.can_follow(*earlier))) {
      contested[placed.machine] = true;
    }
    if (earlier == nullptr) earlier = &placed;
  }
  for (const Placed& placed : matches) {
    if (!placed.victims.empty() || held.contains(placed.match.machine))
      contested[placed.machine] = false;
  }
  return contested;
}

std::vector<negotiator::Machine> slots_left(std::span<const Placed> settled, const Survey& survey,
                                            MachineNames taken) {
  for (const Placed& placed : settled) taken.insert(placed.match.machine);

  const classad::Name key("ParleySoleClaim");
  std::vector<negotiator::Machine> slots = slots_after(settled, survey);
  for (negotiator::Machine& slot : slots) {
    if (!is_partitionable(slot.ad)) continue;
    const auto ids = survey.claim_ids.find(slot.name);
    if (taken.contains(slot.name) || ids == survey.claim_ids.end() || ids->second == 0) {
      withhold(slot.ad);
    } else if (!has_consumption_policy(slot.ad)) {
      slot.ad.set(key, text_literal(slot.name));
    }
  }
  return slots;
}

// Each job shuns the slots that have one claim id and hold a job that it could not follow.
std::vector<negotiator::Job> jobs_kept_apart(std::span<const Placed> matches,
                                             const Survey& survey) {
  const auto shunning = [](std::string_view selector) {
    return classad::parse_expression(
        fmt::format(R"({{[Key = "ParleySoleClaim"; AnyGroup = true; Selector = {}]}})", selector),
        classad::Syntax::new_style);
  };
  const classad::Name anti_affinity("AntiAffinity");
  const classad::Name taker_number("ParleyTaker");
  const classad::Expr shunning_all = shunning("true");
  std::map<std::pair<std::string_view, std::string_view>, std::array<classad::Expr, 2>> takers;

  std::vector<negotiator::Job> jobs;
  jobs.reserve(matches.size());
  for (const Placed& placed : matches) {
    const auto [taker, added] = takers.try_emplace({placed.match.schedd, placed.match.submitter});
    auto& [number, shunning_others] = taker->second;
    if (added) {
      number = integer_literal(std::ssize(takers));
      shunning_others = shunning(fmt::format("TARGET.ParleyTaker != {}", takers.size()));
    }
    classad::Ad& ad = jobs.emplace_back(survey.jobs[placed.job]).ad;
    ad.set(taker_number, number);
    ad.set(anti_affinity, placed.can_follow(placed) ? shunning_others : shunning_all);
  }
  return jobs;
}

}  // namespace

bool regroup(std::vector<Placed>& matches, const Survey& survey, config::Policy policy,
             const accountant::Standings& standings, const MachineNames& held) {
  const std::vector<bool> contested = contested_machines(matches, survey, held);
  const auto loose =
      std::stable_partition(matches.begin(), matches.end(),
                            [&](const Placed& placed) { return !contested[placed.machine]; });
  if (loose == matches.end()) return false;

  std::sort(loose, matches.end(), [](const Placed& a, const Placed& b) { return a.job < b.job; });
  const auto slots = slots_left({matches.begin(), loose}, survey, held);
  const auto jobs = jobs_kept_apart({loose, matches.end()}, survey);
  policy.consider_preemption.value = false;
  policy.max_held_fraction.value = 0;
  negotiator::Plan plan = negotiator::negotiate({slots, jobs}, policy, standings, survey.time,
                                                {.explain = false, .list_grants = true});
  matches.erase(loose, matches.end());
  for (Placed& placed : take_matches(plan, survey)) matches.push_back(std::move(placed));
  return true;
}

}  // namespace parley::htcondor
