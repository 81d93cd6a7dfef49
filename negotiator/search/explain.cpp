#include "negotiator/search/explain.h"

#include <algorithm>

#include "negotiator/search/job_queues.h"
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

std::vector<StateId> emptied_slots(Matching& matching) {
  std::vector<StateId> states;
  for (SlotId id = 0; id < matching.pool.slots.size(); ++id) {
    const Slot& slot = matching.pool.slots[id];
    if (slot.returns_to_parent()) continue;
    const bool in_use =
        slot.carvable && matching.pool.family_of(id).whole != matching.pool.amounts[id];
    states.push_back(in_use ? matching.states.with(id, matching.pool.family_of(id).whole) : id);
  }
  return states;
}

class Explainer {
 public:
  Explainer(Matching& matching, std::span<const SubmitterId> takers)
      : matching_(matching),
        takers_(takers),
        given_order_(slots_given_away(takers)),
        given_(matching, given_order_, footprint_),
        emptied_(matching, emptied_slots(matching), footprint_) {}

  Obstacle explain(ShapeId id) {
    const Shape& shape = matching_.shapes[id];
    if (shape.obstacle) return *shape.obstacle;
    matching_.shapes.prefetch_sample(id);

    const auto first_given_to = [&](SubmitterId taker) {
      const auto slot = std::ranges::lower_bound(given_order_, taker, {},
                                                 [&](SlotId each) { return takers_[each]; });
      return static_cast<Position>(slot - given_order_.begin());
    };
    if (const auto price = first_fit(given_, id, first_given_to(shape.submitter),
                                     first_given_to(shape.submitter + 1))) {
      const Pass pass = deciding_pass(matching_, shape.submitter);
      return matching_.obstacle(pass, id, price->cost, price->limits)
          .value_or(Obstacle{Reason::fair_share});
    }
    return {first_fit(emptied_, id) ? Reason::busy : Reason::fits_nowhere};
  }

 private:
  std::optional<Price> first_fit(Lineup& lineup, ShapeId shape, Position skip_from = 0,
                                 Position skip_end = 0) {
    Position start = 0;
    Scan scan(matching_, lineup, shape, start);
    while (const std::optional<StateId> state = scan.next()) {
      if (scan.position() >= skip_from && scan.position() < skip_end) {
        scan.skip_to(skip_end);
      } else if (scan.admits()) {
        if (auto price = matching_.pricing.price(shape, *state)) return price;
      }
    }
    return std::nullopt;
  }

  Matching& matching_;
  std::span<const SubmitterId> takers_;
  std::size_t footprint_ = 0;
  std::vector<StateId> given_order_;  // by taker
  Lineup given_;                      // as they were when the cycle began
  Lineup emptied_;
};

Waiting describe_waiting(const Matching& matching, const Shape& shape) {
  Waiting waiting{matching.pool.submitters[shape.submitter].name, shape.obstacle->reason};
  if (const std::uint32_t subject = shape.obstacle->subject; subject != kNone) {
    waiting.subject = waiting.reason == Reason::concurrency_limit
                          ? matching.limits.name(subject)
                          : matching.policy.groups[subject].name;
  }
  waiting.jobs.reserve(shape.waiting().size());
  for (const JobIndex job : shape.waiting()) {
    waiting.jobs.push_back(matching.pool.jobs[job].place);
  }
  return waiting;
}

}  // namespace

std::vector<Waiting> explain_waiting(Matching& matching, std::span<const SubmitterId> takers) {
  Shapes& shapes = matching.shapes;
  Explainer explainer(matching, takers);
  std::vector<Waiting> waiting;
  for (SubmitterId submitter = 0; submitter < matching.pool.submitters.size(); ++submitter) {
    // Explaining may read new attributes too. The shapes that split off join the end of the list.
    std::vector<std::pair<ShapeId, Obstacle>> reasons;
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
    for (const auto& [id, reason] : reasons) {
      shapes[id].obstacle = reason;
      waiting.push_back(describe_waiting(matching, shapes[id]));
    }
  }
  return waiting;
}

}  // namespace parley::negotiator
