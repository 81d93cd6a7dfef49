#include "negotiator/placement/placement.h"

#include <algorithm>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

template <typename Test>
bool any_job_wishes(const Matching& matching, Test test) {
  const auto passes = [&](const Terms* terms) { return terms != nullptr && test(terms->wishes); };
  for (ShapeId shape = 0; matching.pool.any_terms && shape < matching.shapes.size(); ++shape) {
    if (passes(matching.shapes.terms(shape))) return true;
  }
  return matching.pool.running->any_has_terms() &&
         std::ranges::any_of(matching.pool.running->all(),
                             [&](const RunningJob& job) { return passes(job.queued.terms); });
}

bool has_classes(const config::Placement& placement) {
  return !std::ranges::all_of(placement.classes, &config::PriorityClass::critical) ||
         std::ranges::count(placement.critical_groups, true) > 0 || !placement.class_quotas.empty();
}

}  // namespace

Placement::Placement(Matching& matching, const Reading& reading)
    : matching_(matching),
      evaluator_(reading.now),
      topology_(matching.pool, reading),
      residents_(matching.pool, topology_),
      eligibility_(matching),
      tenants_(matching, reading.now),
      held_(matching, reading),
      booked_(matching, reading),
      any_affinity_(
          any_job_wishes(matching, [](const Wishes& job) { return !job.affinity.empty(); })) {
  if (any_affinity_ ||
      any_job_wishes(matching, [](const Wishes& job) { return !job.spread.empty(); })) {
    neighbours_.emplace(topology_, residents_, reading);
  }
  const config::Placement& knobs = *matching.policy.placement;
  if (has_classes(knobs)) classes_.emplace(matching.pool, reading, residents_);

  const config::Profile& usual = knobs.profiles[config::kDefaultProfile];
  is_active_ = matching.pool.any_terms || topology_.any_taints() || neighbours_ || classes_ ||
               held_.any() || booked_.any() || usual.weight(config::RuleKind::least_allocated) ||
               usual.weight(config::RuleKind::balanced_use);
}

Applicant Placement::applicant(ShapeId shape) {
  static const Terms none;
  const Terms* own = matching_.shapes.terms(shape);
  const Terms& terms = own != nullptr ? *own : none;
  return {matching_,
          shape,
          terms,
          matching_.policy.placement->profiles[terms.wishes.profile],
          matching_.pool.submitters[matching_.shapes[shape].submitter].group,
          cluster_of(matching_.shapes.sample(shape))};
}

Rulebook* Placement::refreshed(ShapeId shape) {
  if (shape >= rulebooks_.size()) rulebooks_.resize(shape + 1);
  std::optional<Rulebook>& rulebook = rulebooks_[shape];
  if (!rulebook) rulebook.emplace(applicant(shape));
  return rulebook->refresh() ? &*rulebook : nullptr;
}

bool Placement::shields(SlotId claim, ShapeId shape, accountant::EvictionRule rule) {
  if (!is_active_) return false;
  const Terms* taker = matching_.shapes.terms(shape);
  if (taker != nullptr && !taker->preempts) return true;
  if (taker != nullptr && taker->wishes.gang_size > 1) {
    const ResidentId id = residents_.in(claim);
    if (id != kNone &&
        cluster_of(*residents_[id].job) == cluster_of(matching_.shapes.sample(shape)))
      return true;
  }
  if (rule == accountant::EvictionRule::rank) return false;
  if (booked_.runs_in_booking(claim) && !(taker != nullptr && taker->critical)) return true;
  if (!classes_ || classes_->priority_of(claim) <= class_priority(taker)) return false;
  // Otherwise the two would evict each other in turn, one by share and one by class.
  const Shares& shares = matching_.shares;
  return classes_->is_critical(claim) ||
         shares.account(matching_.pool.slots[claim].holder).branch ==
             shares.account(matching_.shapes[shape].submitter).branch;
}

void Placement::note_match(ShapeId shape, JobIndex job, const Site& site, const Price& price) {
  const SubmitterId taker = matching_.shapes[shape].submitter;
  tenants_.add(job, taker, site.host, price);
  booked_.note_match(site, 1);
  if (!neighbours_ && !classes_) return;

  set_victims_present(site.victims, false);
  const QueuedJob& queued = matching_.pool.jobs[job];
  newcomers_.push_back(residents_.add(
      {queued.job, queued.terms, matching_.pool.submitters[taker].group, site.host}));
  if (neighbours_) neighbours_->arrive(newcomers_.back());
  if (classes_) classes_->weigh(newcomers_.back(), 1);
}

void Placement::take_back(const Site& site) {
  booked_.note_match(site, -1);
  tenants_.remove_last();
  if (!neighbours_ && !classes_) return;
  set_present(newcomers_.back(), false);
  newcomers_.pop_back();
  set_victims_present(site.victims, true);
}

void Placement::set_victims_present(Victims victims, bool present) {
  for (const Victim& victim : victims) {
    const ResidentId id = residents_.in(victim.slot);
    if (id == kNone) continue;
    set_present(id, present);
    if (classes_) classes_->note_leaving(id, present ? -1 : 1);
  }
}

void Placement::set_present(ResidentId id, bool present) {
  residents_[id].present = present;
  if (neighbours_) neighbours_->weigh(id, present ? 1 : -1);
  if (classes_) classes_->weigh(id, present ? 1 : -1);
}

}  // namespace parley::negotiator
