#include "negotiator/cycle.h"

#include "negotiator/dealer.h"
#include "negotiator/placement/dismissals.h"
#include "negotiator/record.h"
#include "negotiator/search/explain.h"
#include "negotiator/search/holding.h"
#include "negotiator/unknown_attributes.h"

namespace parley::negotiator {
namespace {

void say_when_to_look_again(Matching& matching, Plan& plan) {
  if (const auto time = matching.placement.booked().next_change()) plan.look_again_by(*time);
  for (ShapeId id = 0; matching.pool.any_terms && id < matching.shapes.size(); ++id) {
    const Terms* terms = matching.shapes.terms(id);
    if (terms != nullptr && terms->widens_at && !matching.shapes[id].waiting().empty()) {
      plan.look_again_by(*terms->widens_at);
    }
  }
}

Work measure_work(const Matching& matching, const JobQueues& queues) {
  Work work{.slots = matching.pool.slots.size(),
            .idle_jobs = matching.pool.jobs.size(),
            .shapes = matching.shapes.size(),
            .clauses = matching.clauses.size()};
  for (ShapeId id = 0; !matching.pool.sleep.empty() && id < matching.shapes.size(); ++id) {
    const Shape& shape = matching.shapes[id];
    if (shape.sleep != Sleep::awake) work.sleeping_jobs += shape.jobs.size();
  }
  queues.report(work);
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

  dealer.serve_critical_jobs();
  dealer.serve_bookings();
  dealer.serve_holds();
  dealer.keep_promises();
  done("promises");
  dealer.lend_surplus();
  done("surplus");
  dealer.autoregroup();
  done("autoregroup");
  dealer.preempt_by_priority();
  done("preemption");

  if (options.explain) {
    plan.waiting = explain_waiting(matching, dealer.takers(), dealer.queues().finder().candidates(),
                                   dealer.gangs());
  }
  describe_shares(matching, plan.cycle);
  done("explain");
  dismiss_for_taints(matching, plan);
  grant_holds(matching, dealer.bidders(), plan);
  say_when_to_look_again(matching, plan);
  done("holds");

  plan.work = measure_work(matching, dealer.queues());
  if (options.study_shapes) {
    plan.work.attributes = matching.shapes.study();
    done("study");
  }
  plan.warnings = std::move(reading.warnings);
  return plan;
}

}  // namespace parley::negotiator
