#include "negotiator/cycle/cycle.h"

#include "negotiator/cycle/dealer.h"
#include "negotiator/cycle/explain.h"
#include "negotiator/cycle/holds.h"
#include "negotiator/cycle/record.h"
#include "negotiator/placement/dismissals.h"
#include "negotiator/unknown_attributes.h"

namespace parley::negotiator {
namespace {

void end_phase(const Options& options, std::string_view phase) {
  if (options.phase_done) options.phase_done(phase);
}

void hand_out_matches(Dealer& dealer, const Options& options) {
  dealer.serve_critical_jobs();
  dealer.serve_bookings();
  dealer.serve_holds();
  dealer.keep_promises();
  end_phase(options, "promises");
  dealer.lend_surplus();
  end_phase(options, "surplus");
  dealer.autoregroup();
  end_phase(options, "autoregroup");
  dealer.preempt_by_priority();
  end_phase(options, "preemption");
}

void report_outcome(Matching& matching, Dealer& dealer, const Options& options, Plan& plan) {
  if (options.explain) {
    plan.waiting = explain_waiting(matching, dealer.takers(), dealer.queues().finder().candidates(),
                                   dealer.gangs());
  }
  describe_shares(matching, plan.cycle);
  end_phase(options, "explain");
}

void say_when_to_look_again(Matching& matching, Plan& plan) {
  if (const auto time = matching.placement.booked().next_change()) plan.look_again_by(*time);
  for (ShapeId id = 0; matching.pool.any_terms && id < matching.shapes.size(); ++id) {
    const Terms* terms = matching.shapes.terms(id);
    if (terms != nullptr && terms->widens_at && !matching.shapes[id].waiting().empty()) {
      plan.look_again_by(*terms->widens_at);
    }
  }
}

// Holds are charged to their submitters, so this comes after the shares are reported.
void prepare_next_cycle(Matching& matching, const Dealer& dealer, const Options& options,
                        Plan& plan) {
  dismiss_for_taints(matching, plan);
  grant_holds(matching, dealer.bidders(), plan);
  say_when_to_look_again(matching, plan);
  end_phase(options, "holds");
}

void report_work(const Matching& matching, Dealer& dealer, const Options& options, Work& work) {
  work = {.slots = matching.pool.slots.size(),
          .idle_jobs = matching.pool.jobs.size(),
          .shapes = matching.shapes.size(),
          .clauses = matching.clauses.size()};
  for (ShapeId id = 0; !matching.pool.sleep.empty() && id < matching.shapes.size(); ++id) {
    const Shape& shape = matching.shapes[id];
    if (shape.sleep != Sleep::awake) work.sleeping_jobs += shape.jobs.size();
  }
  dealer.queues().report(work);
  matching.memo.report(work);
  if (!options.study_shapes) return;
  work.attributes = matching.shapes.study();
  end_phase(options, "study");
}

}  // namespace

Plan run_cycle(const Pool& pool, const accountant::Standings& standings, const Reading& reading,
               const Options& options) {
  Plan plan{{.time = reading.now}};
  warn_of_unknown_attributes(reading.policy, pool, reading.warnings);
  Matching matching(pool, standings, reading, options.instructions);
  Dealer dealer(matching, options, plan);
  end_phase(options, "index");

  hand_out_matches(dealer, options);
  report_outcome(matching, dealer, options, plan);
  prepare_next_cycle(matching, dealer, options, plan);
  report_work(matching, dealer, options, plan.work);

  plan.warnings = std::move(reading.warnings);
  return plan;
}

}  // namespace parley::negotiator
