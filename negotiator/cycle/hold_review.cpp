#include <cstdint>
#include <optional>
#include <utility>

#include "negotiator/cycle/drain.h"
#include "negotiator/cycle/holds.h"

namespace parley::negotiator {
namespace {

// For a hold whose end nobody can foresee. A job there may never end, so another machine
// deserves a try.
constexpr std::int64_t kLongestBlindHold = std::int64_t{2} * 86400;

}  // namespace

std::optional<Choice> review_hold(Matching& matching, JobQueues& queues, HeldHost& hold) {
  HeldRoom& held = matching.placement.held();
  const ShapeId shape = matching.shapes.shape_of(hold.job, hold.submitter);
  if (shape == kNone || !can_hold_for(matching.shapes.terms(shape))) {
    held.open(hold);
    return std::nullopt;
  }
  std::optional<Offer> offer =
      queues.finder().search_free_room(shape, {.few = {&hold.host, 1}}).offer;
  const std::optional<Price> price = price_when_drained(matching, shape, hold.host);
  const bool may_help = price && !matching.placement.refuses(shape, {hold.host});
  if (queues.refine_shapes(hold.submitter)) return review_hold(matching, queues, hold);

  if (may_help && !offer) {
    hold.cost = price->cost;
    hold.ready_at = held.outlook(hold.host, least_piece(matching, shape, hold.host)).ready_at;
    if (hold.ready_at || matching.now - hold.since < kLongestBlindHold) return std::nullopt;
  }
  const JobIndex job = hold.job;
  held.open(hold);
  return offer ? std::optional(Choice{shape, job, std::move(*offer)}) : std::nullopt;
}

}  // namespace parley::negotiator
