#include "collector/live/matchmaker.h"

#include "collector/live/ads.h"
#include "collector/live/placing.h"

namespace parley::live {

void add_machines(const SlotView& slot, const config::Policy& policy, classad::Evaluator& evaluator,
                  std::vector<negotiator::Machine>& machines) {
  for (classad::Ad& ad : slot_ads(slot, Audience::negotiator, evaluator)) {
    std::string name(text_in(ad, names().name));
    machines.push_back({std::move(name), std::move(ad)});
  }
  for (const SharedClaim& claim : slot.claims) {
    if (!claim->evicted() || !shows_victims(policy)) continue;
    machines.push_back({claim->slot, vacating_slot(*slot.ad, *claim)});
  }
}

negotiator::Plan Matchmaker::negotiate(CycleInput input,
                                       const std::function<void(std::string_view)>& between_phases,
                                       bool explain) {
  take_in(input);
  given_ = {std::move(input.standings)};
  return index_->negotiate(given_.standings, input.now,
                           {.phase_done = between_phases, .explain = explain, .list_grants = true});
}

SharedReasons Matchmaker::take_reasons(negotiator::Plan& plan) {
  given_.commitments = commitments_;
  return std::make_shared<const Reasons>(plan, index_.value(), std::move(given_));
}

void Matchmaker::take_in(CycleInput& input) {
  if (!index_) {
    index_.emplace(std::move(input.policy.value()));
  } else if (input.policy) {
    index_->set_policy(std::move(*input.policy));
  }
  index_->set_sweep_interval(input.sweep_interval);
  if (input.commitments) index_->set_commitments(commitments_ = std::move(*input.commitments));

  classad::Evaluator evaluator(input.now);
  for (const std::string& name : input.slots.removed) index_->remove_machine(name);
  std::vector<negotiator::Machine> machines;
  for (const SlotView& slot : input.slots.slots) {
    add_machines(slot, index_->policy(), evaluator, machines);
  }
  for (negotiator::Machine& machine : machines) index_->put(std::move(machine));

  for (const JobKey key : input.withdrawn_jobs) {
    index_->remove_job({key.cluster, key.proc, schedd_});
  }
  for (auto& [key, ad] : input.jobs) {
    index_->put(negotiator::Job{{key.cluster, key.proc, schedd_}, std::move(ad)});
  }
}

}  // namespace parley::live
