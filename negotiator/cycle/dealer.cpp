#include "negotiator/cycle/dealer.h"

#include <algorithm>

#include "negotiator/cycle/explain.h"
#include "negotiator/cycle/holds.h"
#include "negotiator/cycle/matches.h"
#include "negotiator/cycle/record.h"
#include "negotiator/share/group_order.h"

namespace parley::negotiator {

Dealer::Dealer(Matching& matching, const Options& options, Plan& plan)
    : matching_(matching),
      options_(options),
      plan_(plan),
      queues_(matching, options.threads),
      gangs_(matching, queues_),
      turns_(matching.shares),
      evaluator_(plan.cycle.time),
      takers_(matching.pool.slots.size(), kNone) {
  for (SubmitterId id = 0; id < matching.pool.submitters.size(); ++id) {
    if (!matching.shapes.of(id).empty()) bidders_.push_back(id);
  }
}

void Dealer::keep_promises() {
  const config::Policy& policy = matching_.policy;
  if (!policy.group_sort.value) return deal(Pass::promises, bidders_, Turns::Order::by_group);

  // With a GROUP_SORT_EXPR, the groups go one after another.
  std::vector<std::vector<SubmitterId>> members(policy.groups.size());
  for (const SubmitterId id : bidders_) members[matching_.pool.submitters[id].group].push_back(id);
  for (const config::GroupId group : sort_groups(policy, matching_.shares, plan_.cycle.time)) {
    deal(Pass::promises, members[group], Turns::Order::as_one_group);
  }
}

void Dealer::lend_surplus() { deal(Pass::surplus, bidders_, Turns::Order::by_group); }

void Dealer::autoregroup() {
  std::vector<SubmitterId> regrouped = bidders_;
  std::erase_if(regrouped,
                [&](SubmitterId id) { return deciding_pass(matching_, id) != Pass::autoregroup; });
  deal(Pass::autoregroup, regrouped, Turns::Order::as_one_group);
}

void Dealer::preempt_by_priority() { deal(Pass::preemption, bidders_, Turns::Order::by_group); }

void Dealer::deal(Pass pass, std::span<const SubmitterId> submitters, Turns::Order order,
                  const ShapeFilter& takes_part) {
  const Round round{pass, takes_part,
                    [this](ShapeId shape) { return gangs_.waiting_gang_of(shape) != nullptr; }};
  line_up(pass, submitters, order);
  while (const std::optional<SubmitterId> submitter = turns_.next()) {
    const std::optional<Choice> choice = queues_.choose(*submitter, round);
    if (!choice) {
      end_bid(*submitter, pass);
    } else if (choice->is_for_gang()) {
      start_gang(choice->shape, round);
    } else {
      make_match(*choice, pass);
    }
  }
}

void Dealer::line_up(Pass pass, std::span<const SubmitterId> submitters, Turns::Order order) {
  matching_.ads.enter(pass);
  gangs_.give_another_try();
  for (const SubmitterId id : submitters) {
    const std::int32_t priority = queues_.begin_with_top_class(id);
    // A class counts for nothing between groups, unless it is critical.
    turns_.set_class(id, pass == Pass::autoregroup ? 0 : priority);
  }
  turns_.begin(submitters, order);
}

// The match counts as usage at once, and so moves its taker back in line and its victims forward.
void Dealer::make_match(const Choice& choice, Pass pass) {
  const Offer& offer = choice.offer;
  plan_.cycle.matches.push_back(describe_match(matching_, choice, evaluator_, plan_.cycle.time));
  if (options_.list_grants) plan_.grants.push_back(describe_grant(matching_, offer, pass));

  apply_match(matching_, choice);
  queues_.take(choice);

  const SubmitterId taker = matching_.shapes[choice.shape].submitter;
  for (const Victim& victim : offer.victims) turns_.update(victim.holder);
  turns_.update(taker);
  if (offer.victims.empty()) note_taker(offer.slot, taker);
}

void Dealer::note_taker(SlotId slot, SubmitterId taker) {
  SubmitterId& earlier = takers_[slot];
  earlier = earlier == kNone || earlier == taker ? taker : kSeveralTakers;
}

// A submitter who can start nothing goes on to their next priority class, or is out of the pass.
void Dealer::end_bid(SubmitterId submitter, Pass pass) {
  const std::optional<std::int32_t> priority = queues_.add_next_class(submitter);
  if (!priority) return turns_.remove(submitter);
  if (pass != Pass::autoregroup) turns_.set_class(submitter, *priority);
  turns_.update(submitter);
}

// All of a gang that can start does so in one turn. One that cannot is out for the round.
void Dealer::start_gang(ShapeId shape, const Round& round) {
  Gang& gang = *gangs_.waiting_gang_of(shape);
  std::vector<Choice> choices = gangs_.try_out(gang, round);
  if (choices.empty()) return queues_.set_aside(shape);
  for (Choice& choice : choices) {
    choice.shape = gangs_.shape_of(gang, choice.job);
    make_match(choice, round.pass);
  }
  gang.running += choices.size();
  while (const std::optional<Choice> more = gangs_.next_member(gang, round))
    make_match(*more, round.pass);
}

void Dealer::serve_critical_jobs() {
  if (!matching_.pool.any_terms) return;
  deal_ahead_of_shares(Pass::critical, [&](ShapeId shape) {
    const Terms* terms = matching_.shapes.terms(shape);
    return terms != nullptr && terms->critical;
  });
}

void Dealer::serve_bookings() {
  BookedRoom& room = matching_.placement.booked();
  if (!matching_.pool.any_terms || !room.any()) return;
  for (const Booked& booked : room.all()) {
    if (!booked.has_begun()) continue;
    deal_ahead_of_shares(Pass::surplus, [&](ShapeId shape) {
      const Applicant job = matching_.placement.applicant(shape);
      return room.find(job.terms.booking, job.group) == &booked &&
             booked.covers(request_of(ShapeAd(matching_.shapes, shape), evaluator_));
    });
    room.pin_afresh();
  }
}

void Dealer::serve_holds() {
  matching_.ads.enter(Pass::surplus);
  for (HeldHost& hold : matching_.placement.held().all()) {
    Shapes& shapes = matching_.shapes;
    const ShapeId shape = shapes.shape_of(hold.job, hold.submitter);
    if (shape != kNone && shapes.rouse(shape)) queues_.refine_shapes(hold.submitter);
    if (const auto choice = review_hold(matching_, queues_, hold))
      make_match(*choice, Pass::surplus);
  }
  matching_.placement.held().keep_quota();
}

// Only the shapes that take part have turns, and groups do not count.
void Dealer::deal_ahead_of_shares(Pass pass, const ShapeFilter& takes_part) {
  std::vector<SubmitterId> submitters = bidders_;
  std::erase_if(submitters, [&](SubmitterId id) {
    matching_.shapes.refine(id);
    return std::ranges::none_of(matching_.shapes.of(id), takes_part);
  });
  deal(pass, submitters, Turns::Order::as_one_group, takes_part);
}

}  // namespace parley::negotiator
