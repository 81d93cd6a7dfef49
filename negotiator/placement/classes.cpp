#include "negotiator/placement/classes.h"

#include <algorithm>

#include <fmt/format.h>

#include "negotiator/pool/attributes.h"
#include "negotiator/pool/terms.h"

namespace parley::negotiator {

Classes::Classes(const Pool& pool, const Reading& reading, Residents& residents)
    : pool_(pool),
      policy_(reading.policy),
      placement_(*reading.policy.placement),
      residents_(residents),
      evaluator_(reading.now) {
  for (const config::ClassQuota& quota : placement_.class_quotas)
    used_.emplace_back(quota.caps.size());
  const auto count = static_cast<ResidentId>(residents.all().size());
  for (ResidentId id = 0; id < count; ++id) {
    residents[id].present ? weigh(id, 1) : note_leaving(id, 1);
  }
}

std::int32_t Classes::priority_of(SlotId claim) {
  if (priorities_.empty()) read_claims();
  return priorities_[claim];
}

bool Classes::is_critical(SlotId claim) {
  return priority_of(claim) >= placement_.classes.front().priority;
}

void Classes::read_claims() {
  priorities_.resize(pool_.slots.size());
  for (SlotId slot = 0; slot < pool_.slots.size(); ++slot) {
    if (pool_.slots[slot].holder == kNone) continue;
    const ResidentId id = residents_.in(slot);
    priorities_[slot] = id != kNone ? class_priority(residents_[id].terms)
                                    : advertised_priority(pool_.slots[slot].machine->ad);
  }
}

std::int32_t Classes::advertised_priority(const classad::Ad& slot) {
  auto id = placement_.find_class(text_of(evaluator_.attribute(attr().priority_class, slot)));
  if (!id) id = placement_.default_class;
  return id ? placement_.classes[*id].priority : 0;
}

std::optional<std::int32_t> Classes::budget_left(ResidentId id) {
  const Resident& resident = residents_[id];
  if (resident.terms == nullptr || !resident.terms->wishes.disruption_budget) return std::nullopt;
  return *resident.terms->wishes.disruption_budget - leaving_[cluster_of(*resident.job)];
}

void Classes::note_leaving(ResidentId id, std::int32_t times) {
  leaving_[cluster_of(*residents_[id].job)] += times;
}

bool Classes::is_covered(const config::ClassQuota& quota, const Terms* terms,
                         config::GroupId group) const {
  while (group != quota.group && group != config::kRootGroup) group = policy_.groups[group].parent;
  const auto id = terms != nullptr ? terms->wishes.priority_class : std::nullopt;
  return group == quota.group && (id ? quota.covers[*id] : quota.covers_classless);
}

double Classes::request(const classad::Scope& job, const config::ClassQuota::Cap& cap) {
  if (!cap.resource) return 1;
  const classad::Name name(fmt::format("Request{}", cap.resource->text()));
  const double amount = evaluator_.attribute(name, job).number().value_or(0);
  if (amount > 0) return amount;
  return *cap.resource == attr().cpus ? 1 : 0;
}

void Classes::weigh(ResidentId id, std::int32_t times) {
  const Resident& resident = residents_[id];
  for (std::size_t i = 0; i < used_.size(); ++i) {
    const config::ClassQuota& quota = placement_.class_quotas[i];
    if (!is_covered(quota, resident.terms, resident.group)) continue;
    for (std::size_t cap = 0; cap < quota.caps.size(); ++cap) {
      used_[i][cap] += times * request(resident.job->ad, quota.caps[cap]);
    }
  }
}

double Classes::used(std::size_t quota, std::size_t cap, Victims without) {
  const config::ClassQuota& limits = placement_.class_quotas[quota];
  double amount = used_[quota][cap];
  for (const Victim& victim : without) {
    const ResidentId id = residents_.in(victim.slot);
    if (id != kNone && is_covered(limits, residents_[id].terms, residents_[id].group)) {
      amount -= request(residents_[id].job->ad, limits.caps[cap]);
    }
  }
  return amount;
}

}  // namespace parley::negotiator
