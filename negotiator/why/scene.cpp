#include "negotiator/why/scene.h"

#include <algorithm>

#include "negotiator/pool/assemble.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/lookup.h"
#include "negotiator/pool/read_slots.h"

namespace parley::negotiator::why {
namespace {

config::Policy without_job_constraint(config::Policy policy) {
  policy.job_constraint.value.reset();
  return policy;
}

Job made_idle(Job job) {
  if (job.ad.find(attr().job_status) != nullptr) {
    job.ad.set(attr().job_status, classad::Expr(classad::Value::integer(1)));
  }
  return job;
}

}  // namespace

Scene::Scene(const Inquiry& inquiry, const config::Policy& policy, std::span<const Job> jobs)
    : reading_{policy, inquiry.plan.cycle.time, std::max(inquiry.threads, 1U), warnings_,
               &inquiry.snapshot.commitments},
      pool_(read_pool({inquiry.snapshot.machines, jobs, inquiry.snapshot.commitments}, reading_)),
      matching_(pool_, inquiry.standings, reading_, available_instruction_sets().back()),
      evaluator_(reading_.now),
      cursor_(reading_.now) {
  const Plan& plan = inquiry.plan;
  for (std::size_t i = 0; i < plan.cycle.matches.size(); ++i) {
    apply(plan.cycle.matches[i], plan.grants.at(i));
  }
}

void Scene::apply(const accountant::Match& match, const Grant& grant) {
  SlotStates& states = matching_.states;
  const SlotId slot = slot_named(pool_, match.machine);
  if (!pool_.slots.at(slot).carvable) return states.remove(slot);

  Amounts room = states.amounts(states.current(slot));
  for (const accountant::Eviction& eviction : match.evictions) {
    const SlotId victim = slot_named(pool_, eviction.slot);
    add_to(room, pool_.amounts.at(victim));
    states.remove(victim);
  }
  Amounts piece(room.size());
  for (const auto& [name, amount] : grant.piece) {
    const auto resource = std::ranges::find(pool_.resources, name) - pool_.resources.begin();
    piece.at(resource) = amount.literal()->number().value_or(0);
  }
  states.resize(slot, remainder(room, piece));
}

std::vector<StateId> Scene::free_machines() const {
  std::vector<StateId> states;
  for (SlotId id = 0; id < pool_.slots.size(); ++id) {
    const StateId state = matching_.states.current(id);
    if (pool_.slots[id].availability == Availability::free && state != kNone) {
      states.push_back(state);
    }
  }
  return states;
}

bool Scene::is_retiring(SlotId slot) {
  cursor_.move_to(pool_.slots[slot].machine->ad);
  return negotiator::is_retiring(cursor_, reading_.policy);
}

double Scene::cores(StateId state) {
  return evaluator_.attribute(attr().cpus, matching_.states.ad(state)).number().value_or(1);
}

std::optional<Price> Scene::fit(ShapeId shape, StateId state) {
  if (matching_.clauses.first_denial(shape, state)) return std::nullopt;
  return matching_.pricing.price(shape, state);
}

Trial::Trial(const Inquiry& inquiry, Job job)
    : policy_(without_job_constraint(inquiry.policy)),
      job_(made_idle(std::move(job))),
      scene_(inquiry, policy_, {&job_, 1}) {}

std::vector<const Waiting*> reasons_by_place(const Inquiry& inquiry) {
  std::vector<const Waiting*> reasons(inquiry.snapshot.jobs.size());
  for (const Waiting& waiting : inquiry.plan.waiting) {
    for (const std::size_t place : waiting.jobs) reasons[place] = &waiting;
  }
  return reasons;
}

void Backlogs::add(const Waiting& waiting, const JobId& job) {
  Backlog& backlog = backlogs_[{waiting.reason, waiting.subject}];
  if (backlog.jobs++ == 0 || job < backlog.example) {
    backlog.first = &waiting;
    backlog.example = job;
  }
}

std::vector<Backlog> Backlogs::longest_first() const {
  std::vector<Backlog> sorted;
  sorted.reserve(backlogs_.size());
  for (const auto& [key, backlog] : backlogs_) sorted.push_back(backlog);
  std::ranges::stable_sort(sorted, std::greater(), &Backlog::jobs);
  return sorted;
}

}  // namespace parley::negotiator::why
