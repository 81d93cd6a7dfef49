#include "negotiator/placement/dismissals.h"

#include <fmt/format.h>

namespace parley::negotiator {

Dismissal dismissal_of(const Matching& matching, const Resident& resident, std::string cause) {
  const SlotId slot = resident.claim != kNone ? resident.claim : resident.host;
  return {resident.job->id.text(), std::string(resident.job->id.schedd),
          matching.pool.slots[slot].machine->name, std::move(cause)};
}

void dismiss_for_taints(Matching& matching, Plan& plan) {
  const Topology& topology = matching.placement.topology();
  const auto evicts = [](const std::vector<Taint>& taints) {
    return std::ranges::count(taints, Effect::no_execute, &Taint::effect) > 0;
  };
  if (std::ranges::none_of(topology.taint_sets(), evicts)) return;

  for (const Resident& resident : matching.placement.residents().all()) {
    const std::vector<Taint>& taints = topology.taint_sets()[topology.taint_set_of(resident.host)];
    if (!resident.present || taints.empty()) continue;
    const Wishes wishes = resident.terms != nullptr ? resident.terms->wishes : Wishes{};
    if (!matching.policy.placement->profiles[wishes.profile].weight(config::RuleKind::taints))
      continue;
    const auto deadline = taint_deadline(taints, wishes.tolerations, plan.cycle.time);
    if (!deadline) continue;
    if (deadline->time > plan.cycle.time) {
      plan.look_again_by(deadline->time);
    } else {
      plan.dismissals.push_back(
          dismissal_of(matching, resident,
                       fmt::format("its machine has the taint {}", to_string(deadline->taint))));
    }
  }
}

}  // namespace parley::negotiator
