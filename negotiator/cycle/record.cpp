#include "negotiator/cycle/record.h"

#include "negotiator/pool/attributes.h"
#include "negotiator/pool/read_slots.h"

namespace parley::negotiator {
namespace {

// GlobalJobId is "schedd#12.0#time".
void name_running_job(classad::Evaluator& evaluator, const classad::Ad& slot,
                      accountant::Eviction& eviction) {
  eviction.job = text_of(evaluator.attribute(attr().job_id, slot));
  const classad::Value global = evaluator.attribute(attr().global_job_id, slot);
  const std::string_view id = text_of(global);
  const std::size_t first = id.find('#');
  if (first == std::string_view::npos) return;
  eviction.schedd = id.substr(0, first);
  if (eviction.job.empty())
    eviction.job = id.substr(first + 1, id.find('#', first + 1) - first - 1);
}

}  // namespace

accountant::Match describe_match(const Matching& matching, const Choice& choice,
                                 classad::Evaluator& evaluator, std::int64_t now) {
  const Pool& pool = matching.pool;
  const Offer& offer = choice.offer;
  const JobId& job = pool.jobs[choice.job].job->id;
  const Submitter& taker = pool.submitters[matching.shapes[choice.shape].submitter];
  accountant::Match match{job.text(),
                          std::string(job.schedd),
                          pool.slots[offer.slot].machine->name,
                          taker.name,
                          matching.policy.groups[taker.group].name,
                          offer.price.cost};

  for (std::size_t i = 0; i < offer.victims.size(); ++i) {
    const Victim& victim = offer.victims[i];
    const Machine& machine = *pool.slots[victim.slot].machine;
    const Submitter& holder = pool.submitters[victim.holder];

    match.evictions.push_back({.slot = machine.name,
                               .submitter = holder.name,
                               .group = matching.policy.groups[holder.group].name,
                               .rule = offer.rules[i],
                               .weight = victim.weight,
                               .run_seconds = run_seconds(evaluator, machine.ad, now)});
    name_running_job(evaluator, machine.ad, match.evictions.back());
  }
  return match;
}

Grant describe_grant(const Matching& matching, const Offer& offer, Pass pass) {
  Grant grant{{}, matching.limits.text(offer.price.limits), pass == Pass::autoregroup};
  if (!matching.pool.slots[offer.slot].carvable) return grant;
  for (const Carver::Rule& rule : matching.pool.carver_of(offer.slot).rules) {
    grant.piece.push_back({rule.name, amount_literal(offer.price.piece[rule.resource])});
  }
  return grant;
}

void describe_shares(const Matching& matching, accountant::Cycle& cycle) {
  const std::vector<config::Group>& groups = matching.policy.groups;
  for (config::GroupId id = 0; id < groups.size(); ++id) {
    const config::Group& group = groups[id];
    const Branch& whole = matching.shares.branch(whole_of(id));
    const Branch& own = matching.shares.branch(own_of(id));
    cycle.groups.push_back({.name = group.name,
                            .parent = id == config::kRootGroup ? "" : groups[group.parent].name,
                            .quota_kind = group.quota_kind,
                            .configured_quota = group.quota.value,
                            .accept_surplus = group.accept_surplus.value,
                            .quota = whole.quota,
                            .own_quota = own.quota,
                            .demand = whole.demand,
                            .usage = whole.usage,
                            .own_usage = own.usage});
  }
  for (SubmitterId id = 0; id < matching.pool.submitters.size(); ++id) {
    const Submitter& submitter = matching.pool.submitters[id];
    cycle.submitters.push_back({submitter.name, groups[submitter.group].name, submitter.demand,
                                matching.shares.account(id).usage});
  }
  cycle.limits = matching.limits.report();
}

}  // namespace parley::negotiator
