#include "collector/htcondor/placed.h"

#include <algorithm>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "collector/htcondor/slot_table.h"

namespace parley::htcondor {

double Placed::amount(classad::Name resource) const {
  const auto found = std::ranges::find(grant.piece, resource, &classad::Attribute::name);
  return found != grant.piece.end() ? found->expr.literal()->number().value_or(0) : 0;
}

// A schedd keeps leftovers from any job that takes a concurrency limit.
bool Placed::can_follow(const Placed& first) const {
  return match.schedd == first.match.schedd && match.submitter == first.match.submitter &&
         grant.concurrency_limits.empty() && victims.empty();
}

std::vector<Placed> take_matches(negotiator::Plan& plan, const Survey& survey) {
  std::vector<accountant::Match> matches = std::exchange(plan.cycle.matches, {});
  std::vector<negotiator::Grant> grants = std::exchange(plan.grants, {});
  std::vector<Placed> all(matches.size());
  if (all.empty()) return all;

  boost::unordered_flat_map<std::pair<std::string_view, std::string_view>, Placed*> by_job;
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = {std::move(matches[i]), std::move(grants[i])};
    by_job.emplace(
        std::pair<std::string_view, std::string_view>(all[i].match.schedd, all[i].match.job),
        &all[i]);
  }
  for (std::size_t place = 0; place < survey.jobs.size(); ++place) {
    const negotiator::JobId& id = survey.jobs[place].id;
    const std::string text = id.text();
    if (const auto found = by_job.find({id.schedd, text}); found != by_job.end()) {
      found->second->job = place;
    }
  }

  boost::unordered_flat_map<std::string_view, std::size_t> machines;
  for (std::size_t place = 0; place < survey.machines.size(); ++place) {
    machines.emplace(survey.machines[place].name, place);
  }
  for (Placed& placed : all) {
    placed.machine = machines.at(placed.match.machine);
    for (const accountant::Eviction& eviction : placed.match.evictions) {
      placed.victims.push_back(machines.at(eviction.slot));
    }
  }
  return all;
}

std::vector<negotiator::Machine> slots_after(std::span<const Placed> matches,
                                             const Survey& survey) {
  SlotTable slots(survey.machines);
  for (const Placed& placed : matches) {
    Claim claim{placed.match.machine, placed.match.submitter, {placed.piece()}};
    for (const std::size_t victim : placed.victims)
      claim.victims.push_back(survey.machines[victim].name);
    slots.write_in(claim);
  }
  return std::move(slots).take();
}

std::size_t claim_ids_of(const Survey& survey, std::size_t machine) {
  const auto found = survey.claim_ids.find(survey.machines[machine].name);
  return found != survey.claim_ids.end() ? found->second : 0;
}

}  // namespace parley::htcondor
