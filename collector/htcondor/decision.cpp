#include "collector/htcondor/decision.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "collector/htcondor/impossible.h"
#include "collector/htcondor/offers.h"
#include "collector/htcondor/refusals.h"
#include "collector/htcondor/regroup.h"

namespace parley::htcondor {
namespace {

void warn_of_impossible_jobs(const Survey& survey, Warnings& warnings) {
  std::set<std::pair<std::string_view, std::string_view>> told;
  for (const Request& request : survey.requests) {
    if (request.impossible.empty() || !told.emplace(request.submitter, request.impossible).second) {
      continue;
    }
    warnings.push_back({{request.schedd},
                        fmt::format("job {}.{} of {} is refused: {}", request.cluster, request.proc,
                                    request.submitter, request.impossible)});
  }
}

// Returns how many of the planned jobs have lost their match.
std::size_t list_deferred(std::vector<bool> planned, std::span<const Placed> matches,
                          const Survey& survey, std::vector<negotiator::Waiting>& waiting) {
  for (const Placed& placed : matches) planned[placed.job] = false;
  std::map<const Request*, std::vector<std::size_t>> deferred;
  for (std::size_t job = 0; job < planned.size(); ++job) {
    if (planned[job]) deferred[&survey.request_of(job)].push_back(job);
  }
  for (auto& [request, jobs] : deferred) {
    waiting.push_back(
        {request->submitter,
         negotiator::Reason::placement,
         "",
         std::move(jobs),
         {{"claim-id", "its machine can take no further claim until the next cycle"}}});
  }
  std::stable_sort(waiting.begin(), waiting.end(), [](const auto& a, const auto& b) {
    return std::tie(a.submitter, a.jobs.front()) < std::tie(b.submitter, b.jobs.front());
  });
  return std::ranges::count(planned, true);
}

// Keeps the cycle's quotas and demand.
void take_usage(accountant::Cycle& cycle, const accountant::Cycle& counted) {
  for (std::size_t id = 0; id < cycle.groups.size(); ++id) {
    cycle.groups[id].usage = counted.groups[id].usage;
    cycle.groups[id].own_usage = counted.groups[id].own_usage;
  }
  const auto copy_by_name = [](auto& entries, const auto& source, auto figure) {
    for (auto& entry : entries) {
      const auto found =
          std::ranges::lower_bound(source, entry.name, {}, &std::decay_t<decltype(entry)>::name);
      entry.*figure = found != source.end() && found->name == entry.name ? (*found).*figure : 0;
    }
  };
  copy_by_name(cycle.submitters, counted.submitters, &accountant::SubmitterShare::usage);
  copy_by_name(cycle.limits, counted.limits, &accountant::LimitUse::used);
}

// A hold ends with its job's match, so it must go on if that match could not go out.
void keep_unfulfilled(std::span<const negotiator::Hold> earlier, std::span<const Placed> planned,
                      std::span<const Placed> served, std::vector<negotiator::Hold>& holds) {
  for (const negotiator::Hold& hold : earlier) {
    const auto is_its_match = [&](const Placed& placed) {
      return placed.match.job == hold.job && placed.match.schedd == hold.schedd;
    };
    if (std::ranges::none_of(planned, is_its_match) || std::ranges::any_of(served, is_its_match))
      continue;
    std::erase_if(holds, [&](const auto& later) { return later.machine == hold.machine; });
    holds.push_back(hold);
  }
}

void fit_to_claim_ids(Decision& decision, const Survey& survey, const config::Policy& policy,
                      const accountant::Standings& standings, const Settings& settings,
                      std::span<const negotiator::Hold> earlier_holds) {
  negotiator::Plan& plan = decision.plan;
  std::vector<Placed> matches = take_matches(plan, survey);
  std::vector<bool> planned(survey.jobs.size());
  for (const Placed& placed : matches) planned[placed.job] = true;

  MachineNames held;
  for (const negotiator::Hold& hold : earlier_holds) held.insert(hold.machine);
  for (const negotiator::Hold& hold : plan.holds) held.insert(hold.machine);
  std::vector<Placed> on_held;
  std::ranges::copy_if(matches, std::back_inserter(on_held),
                       [&](const Placed& placed) { return held.contains(placed.match.machine); });

  const bool moved = regroup(matches, survey, policy, standings, held);
  decision.offers = make_offers(matches, survey, settings);
  keep_unfulfilled(earlier_holds, on_held, matches, plan.holds);
  decision.deferred = list_deferred(std::move(planned), matches, survey, plan.waiting);
  if (moved || decision.deferred > 0) {
    const std::vector<negotiator::Machine> slots = slots_after(matches, survey);
    take_usage(plan.cycle, negotiator::negotiate({slots}, policy, standings, survey.time).cycle);
  }
  for (Placed& placed : matches) {
    plan.cycle.matches.push_back(std::move(placed.match));
    plan.grants.push_back(std::move(placed.grant));
  }
}

}  // namespace

Decision decide(const Survey& survey, const config::Policy& policy,
                const accountant::Standings& standings, const Settings& settings,
                const std::vector<negotiator::Hold>& holds, negotiator::Options options) {
  Warnings warnings;
  const config::Policy possible = possible_policy(policy, warnings);
  warn_of_impossible_jobs(survey, warnings);

  options.threads = settings.threads;
  options.explain = true;
  options.list_grants = true;
  Decision decision{negotiator::negotiate({survey.machines, survey.jobs, {holds}}, possible,
                                          standings, survey.time, options)};
  decision.plan.warnings.insert(decision.plan.warnings.begin(), warnings.begin(), warnings.end());
  if (settings.dry_run) return decision;

  fit_to_claim_ids(decision, survey, possible, standings, settings, holds);
  decision.refusals = list_refusals(survey, decision.plan);
  if (options.phase_done) options.phase_done("offers");
  return decision;
}

}  // namespace parley::htcondor
