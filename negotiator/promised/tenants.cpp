#include "negotiator/promised/tenants.h"

#include <algorithm>
#include <utility>

#include "negotiator/match/matching.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/read_slots.h"

namespace parley::negotiator {

std::optional<double> declared_runtime(Matching& matching, ShapeId shape) {
  return declared_runtime(matching.placement.evaluator().attribute(
      attr().max_runtime, ShapeAd(matching.shapes, shape)));
}

Tenants::Tenants(const Matching& matching, std::int64_t now)
    : matching_(matching),
      now_(now),
      evaluator_(now),
      latest_on_(matching.pool.slots.size(), kNone) {}

void Tenants::add(JobIndex job, SubmitterId holder, SlotId host, const Price& price) {
  const auto earlier =
      std::exchange(latest_on_[host], static_cast<std::uint32_t>(newcomers_.size()));
  newcomers_.push_back({job, holder, host, earlier, price.cost, price.piece});
}

void Tenants::remove_last() {
  latest_on_[newcomers_.back().host] = newcomers_.back().earlier;
  newcomers_.pop_back();
}

Tenant Tenants::tenant_of(const Newcomer& newcomer) {
  return {kNone, newcomer.job, newcomer.holder, newcomer.weight,
          newcomer.piece.empty() ? nullptr : &newcomer.piece};
}

Tenant Tenants::in(SlotId claim) const {
  const Slot& slot = matching_.pool.slots[claim];
  return {claim, kNone, slot.holder, slot.weight,
          slot.returns_to_parent() ? &matching_.pool.amounts[claim] : nullptr};
}

TenantList Tenants::on(SlotId host) const {
  const Pool& pool = matching_.pool;
  TenantList tenants;
  const auto add_claim = [&](SlotId slot) {
    if (matching_.states.tentative(slot) != kNone) tenants.push_back(in(slot));
  };
  if (pool.slots[host].carvable) {
    std::ranges::for_each(pool.family_of(host).children, add_claim);
  } else if (pool.slots[host].availability != Availability::free) {
    add_claim(host);
  }
  for (std::uint32_t i = latest_on_[host]; i != kNone; i = newcomers_[i].earlier) {
    tenants.push_back(tenant_of(newcomers_[i]));
  }
  return tenants;
}

std::optional<double> Tenants::end_of(const Tenant& tenant) {
  const auto now = static_cast<double>(now_);
  if (tenant.job != kNone) {
    const auto [end, added] = newcomers_ends_.try_emplace(tenant.job);
    if (!added) return end->second;
    const classad::Ad& job = matching_.pool.jobs[tenant.job].job->ad;
    const auto runtime = declared_runtime(evaluator_.attribute(attr().max_runtime, job));
    if (runtime) end->second = now + *runtime;
    return end->second;
  }
  const Machine& slot = *matching_.pool.slots[tenant.claim].machine;
  const RunningJob* job = matching_.pool.running->timed_job_in(slot.name);
  if (job == nullptr) return std::nullopt;
  const double started =
      job->started ? *job->started : now - run_seconds(evaluator_, slot.ad, now_);
  return std::max(now + 1, started + *job->max_runtime);
}

}  // namespace parley::negotiator
