#include "negotiator/cycle.h"

#include "negotiator/record.h"
#include "negotiator/search/explain.h"
#include "negotiator/search/job_queues.h"
#include "negotiator/share/group_order.h"
#include "negotiator/share/turns.h"
#include "negotiator/unknown_attributes.h"

namespace parley::negotiator {
namespace {

// Hands out one match at a time, always to whoever is furthest below their share.
class Dealer {
 public:
  Dealer(Matching& matching, const Options& options, Plan& plan)
      : matching_(matching),
        options_(options),
        plan_(plan),
        queues_(matching, options.threads),
        turns_(matching.shares),
        evaluator_(plan.cycle.time),
        takers_(matching.pool.slots.size(), kNone) {
    for (SubmitterId id = 0; id < matching.pool.submitters.size(); ++id) {
      if (!matching.shapes.of(id).empty()) everyone_.push_back(id);
    }
  }

  void keep_promises() {
    const config::Policy& policy = matching_.policy;
    if (!policy.group_sort.value) return deal(Pass::promises, everyone_, Turns::Order::by_group);

    std::vector<std::vector<SubmitterId>> members(policy.groups.size());
    for (const SubmitterId id : everyone_)
      members[matching_.pool.submitters[id].group].push_back(id);
    for (const config::GroupId group : sort_groups(policy, matching_.shares, plan_.cycle.time)) {
      deal(Pass::promises, members[group], Turns::Order::as_one_group);
    }
  }

  void lend_surplus() { deal(Pass::surplus, everyone_, Turns::Order::by_group); }

  void autoregroup() {
    std::vector<SubmitterId> regrouped = everyone_;
    std::erase_if(regrouped, [&](SubmitterId id) {
      return deciding_pass(matching_, id) != Pass::autoregroup;
    });
    deal(Pass::autoregroup, regrouped, Turns::Order::as_one_group);
  }

  void preempt_by_priority() { deal(Pass::preemption, everyone_, Turns::Order::by_group); }

  std::span<const SubmitterId> takers() const { return takers_; }
  const JobQueues& queues() const { return queues_; }

 private:
  void deal(Pass pass, std::span<const SubmitterId> submitters, Turns::Order order) {
    matching_.ads.enter(pass);
    turns_.begin(submitters, order);
    while (const std::optional<SubmitterId> submitter = turns_.next()) {
      if (const std::optional<Choice> choice = queues_.choose(*submitter, pass)) {
        plan_.cycle.matches.push_back(
            describe_match(matching_, *choice, evaluator_, plan_.cycle.time));
        if (options_.list_grants)
          plan_.grants.push_back(describe_grant(matching_, choice->offer, pass));
        make_match(*submitter, choice->offer);
      } else {
        turns_.remove(*submitter);
      }
    }
  }

  void make_match(SubmitterId taker, const Offer& offer) {
    for (const Victim& victim : offer.victims) {
      if (victim.slot != offer.slot) matching_.states.remove(victim.slot);
      charge(victim.holder, -victim.weight);
    }
    if (matching_.pool.slots[offer.slot].carvable) {
      matching_.states.resize(offer.slot, offer.price.rest);
    } else {
      matching_.states.remove(offer.slot);
    }
    charge(taker, offer.price.cost);
    matching_.limits.take(offer.price.limits, view(offer.victims));

    if (!offer.victims.empty()) return;
    SubmitterId& earlier = takers_[offer.slot];
    earlier = earlier == kNone || earlier == taker ? taker : kSeveralTakers;
  }

  void charge(SubmitterId submitter, double weight) {
    matching_.shares.charge(submitter, weight);
    turns_.update(submitter);
  }

  Matching& matching_;
  const Options& options_;
  Plan& plan_;
  JobQueues queues_;
  Turns turns_;
  classad::Evaluator evaluator_;
  std::vector<SubmitterId> everyone_;  // who has idle jobs
  std::vector<SubmitterId> takers_;
};

Work measure_work(const Matching& matching, const Dealer& dealer) {
  Work work{.slots = matching.pool.slots.size(),
            .idle_jobs = matching.pool.jobs.size(),
            .shapes = matching.shapes.size(),
            .clauses = matching.clauses.size()};
  dealer.queues().report(work);
  matching.memo.report(work);

  return work;
}

}  // namespace

Plan run_cycle(const Pool& pool, const accountant::Standings& standings, const Reading& reading,
               const Options& options) {
  const auto done = [&](std::string_view phase) {
    if (options.phase_done) options.phase_done(phase);
  };
  Plan plan{{.time = reading.now}};
  warn_of_unknown_attributes(reading.policy, pool, reading.warnings);
  Matching matching(pool, standings, reading, options.instructions);
  Dealer dealer(matching, options, plan);
  done("index");

  dealer.keep_promises();
  done("promises");
  dealer.lend_surplus();
  done("surplus");
  dealer.autoregroup();
  done("autoregroup");
  dealer.preempt_by_priority();
  done("preemption");

  if (options.explain) plan.waiting = explain_waiting(matching, dealer.takers());
  describe_shares(matching, plan.cycle);
  done("explain");
  plan.work = measure_work(matching, dealer);
  if (options.study_shapes) {
    plan.work.attributes = matching.shapes.study();
    done("study");
  }
  plan.warnings = std::move(reading.warnings);
  return plan;
}

}  // namespace parley::negotiator
