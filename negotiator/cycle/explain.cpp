#include "negotiator/cycle/explain.h"

#include <algorithm>

#include <fmt/format.h>

#include "negotiator/cycle/objections.h"
#include "negotiator/search/scan.h"

namespace parley::negotiator {
namespace {

std::vector<StateId> slots_given_away(std::span<const SubmitterId> takers) {
  std::vector<StateId> slots;
  for (SlotId slot = 0; slot < takers.size(); ++slot) {
    if (takers[slot] != kNone) slots.push_back(slot);
  }
  std::ranges::stable_sort(slots, {}, [&](SlotId slot) { return takers[slot]; });
  return slots;
}

std::string subject_of(const Matching& matching, const Obstacle& obstacle) {
  if (obstacle.subject == kNone) return {};
  return obstacle.reason == Reason::concurrency_limit
             ? matching.limits.name(obstacle.subject)
             : matching.policy.groups[obstacle.subject].name;
}

std::string what_stopped(const Matching& matching, const Gang& gang) {
  if (!gang.obstacle) return "found a machine";
  if (gang.obstacle->reason == Reason::ceiling) return "would fit under its submitter's ceiling";
  return fmt::format("would fit within the {} {}",
                     gang.obstacle->reason == Reason::concurrency_limit ? "limit" : "quota of",
                     subject_of(matching, *gang.obstacle));
}

// Asks of a waiting shape, in this order: is it at fault or short of its gang; did a limit stop it;
// does placement object; did others get its room; and would an empty machine take it?
class Explainer {
 public:
  Explainer(Matching& matching, std::span<const SubmitterId> takers, Candidates& candidates,
            Gangs& gangs)
      : matching_(matching),
        takers_(takers),
        candidates_(candidates),
        gangs_(gangs),
        given_order_(slots_given_away(takers)),
        given_(matching, given_order_, footprint_),
        emptied_(matching, matching.emptied_hosts(), footprint_) {}

  Explanation explain(ShapeId id) {
    const Shape& shape = matching_.shapes[id];
    if (const Terms* terms = matching_.shapes.terms(id); has_fault(terms)) {
      return {{Reason::placement}, {{"input", terms->fault}}};
    }
    if (auto by_gang = explain_gang(id)) return std::move(*by_gang);
    if (shape.obstacle) return {*shape.obstacle};
    matching_.shapes.prefetch_sample(id);

    const Rulebook* rules = matching_.placement.rulebook(id);
    if (rules == nullptr || !rules->refuses()) return {want_of_room(id, nullptr)};
    if (const std::optional<Ruling> ruling = rules->check_job()) {
      return first_fit(emptied_, id, nullptr) ? explanation_of(*ruling, kNone)
                                              : Explanation{{Reason::fits_nowhere}};
    }
    if (auto refused = objections_to(*rules, candidates_.of(id))) return std::move(*refused);
    const Obstacle want = want_of_room(id, rules);
    if (want.reason != Reason::fits_nowhere) return {want};
    return objections_to(*rules, all_fits_when_empty(id)).value_or(Explanation{want});
  }

 private:
  // A gang of which no member found room waits for the same reason as any job.
  std::optional<Explanation> explain_gang(ShapeId id) {
    Gang* gang = gangs_.waiting_gang_of(id);
    if (gang == nullptr) return std::nullopt;
    const std::size_t members = gangs_.idle_members(*gang) + gang->running;
    if (members < static_cast<std::size_t>(gang->size)) {
      return Explanation{
          {Reason::gang},
          {{"gang", fmt::format("its GangSize is {}, and its cluster has only {} idle or running",
                                gang->size, members)}}};
    }
    if (gang->found_room == 0) return std::nullopt;
    return Explanation{
        {Reason::gang},
        {{"gang", fmt::format("{} of its gang must start together, and only {} {}", gang->missing(),
                              gang->found_room, what_stopped(matching_, *gang))}}};
  }

  // Leaves out the hosts that a rule refuses for good.
  Obstacle want_of_room(ShapeId id, const Rulebook* rules) {
    const SubmitterId submitter = matching_.shapes[id].submitter;
    const auto first_given_to = [&](SubmitterId taker) {
      const auto slot = std::ranges::lower_bound(given_order_, taker, {},
                                                 [&](SlotId each) { return takers_[each]; });
      return static_cast<Position>(slot - given_order_.begin());
    };
    if (const auto price = first_fit(given_, id, rules, first_given_to(submitter),
                                     first_given_to(submitter + 1))) {
      return matching_.obstacle(deciding_pass(matching_, submitter), id, price->cost, price->limits)
          .value_or(Obstacle{Reason::fair_share});
    }
    return {first_fit(emptied_, id, rules) ? Reason::busy : Reason::fits_nowhere};
  }

  std::optional<Price> first_fit(Lineup& lineup, ShapeId shape, const Rulebook* rules,
                                 Position skip_from = 0, Position skip_end = 0) {
    Position start = 0;
    Scan scan(matching_, lineup, shape, start);
    while (const std::optional<StateId> state = scan.next()) {
      if (scan.position() >= skip_from && scan.position() < skip_end) {
        scan.skip_to(skip_end);
      } else if (!is_ruled_out(rules, matching_.states.slot_of(*state)) && scan.admits()) {
        if (auto price = matching_.pricing.price(shape, *state)) return price;
      }
    }
    return std::nullopt;
  }

  static bool is_ruled_out(const Rulebook* rules, SlotId host) {
    const std::optional<Ruling> ruling = rules != nullptr ? rules->check({host}) : std::nullopt;
    return ruling && ruling->is_final();
  }

  std::vector<SlotId> all_fits_when_empty(ShapeId shape) {
    std::vector<SlotId> hosts;
    Position start = 0;
    Scan scan(matching_, emptied_, shape, start);
    while (const std::optional<StateId> state = scan.next()) {
      if (scan.admits() && matching_.pricing.fits(shape, *state))
        hosts.push_back(matching_.states.slot_of(*state));
    }
    return hosts;
  }

  Matching& matching_;
  std::span<const SubmitterId> takers_;
  Candidates& candidates_;
  Gangs& gangs_;
  std::size_t footprint_ = 0;
  std::vector<StateId> given_order_;  // by taker
  Lineup given_;                      // as they were when the cycle began
  Lineup emptied_;
};

Waiting describe_waiting(const Matching& matching, const Shape& shape, Explanation why) {
  Waiting waiting{matching.pool.submitters[shape.submitter].name,
                  why.obstacle.reason,
                  subject_of(matching, why.obstacle),
                  {},
                  std::move(why.objections)};
  waiting.jobs.reserve(shape.waiting().size());
  for (const JobIndex job : shape.waiting()) {
    waiting.jobs.push_back(matching.pool.jobs[job].place);
  }
  return waiting;
}

}  // namespace

std::vector<Waiting> explain_waiting(Matching& matching, std::span<const SubmitterId> takers,
                                     Candidates& candidates, Gangs& gangs) {
  Shapes& shapes = matching.shapes;
  Explainer explainer(matching, takers, candidates, gangs);
  std::vector<Waiting> waiting;
  for (SubmitterId submitter = 0; submitter < matching.pool.submitters.size(); ++submitter) {
    // Explaining may read new attributes too. The shapes that split off join the end of the list.
    std::vector<std::pair<ShapeId, Explanation>> reasons;
    shapes.refine(submitter);
    for (std::size_t i = 0; i < shapes.of(submitter).size(); ++i) {
      const ShapeId id = shapes.of(submitter)[i];
      if (shapes[id].waiting().empty()) continue;
      reasons.emplace_back(id, explainer.explain(id));
      shapes.refine(submitter);
    }
    std::erase_if(reasons,
                  [&](const auto& entry) { return shapes[entry.first].waiting().empty(); });
    std::ranges::sort(reasons, {},
                      [&](const auto& entry) { return shapes[entry.first].waiting()[0]; });
    for (auto& [id, why] : reasons) {
      waiting.push_back(describe_waiting(matching, shapes[id], std::move(why)));
    }
  }
  return waiting;
}

}  // namespace parley::negotiator
