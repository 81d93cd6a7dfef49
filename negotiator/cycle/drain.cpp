#include "negotiator/cycle/drain.h"

#include "negotiator/search/offer.h"

namespace parley::negotiator {

bool drain_lifts_caps(Matching& matching, ShapeId shape, SlotId host, double cost) {
  VictimList gone;
  for (const Tenant& tenant : matching.placement.tenants().on(host)) {
    if (tenant.holder != kNone) gone.push_back({tenant.claim, tenant.holder, tenant.weight});
  }
  const Shares& shares = matching.shares;
  const SubmitterId taker = matching.shapes[shape].submitter;
  return !cap_in_the_way(shares, Pass::surplus, taker, cost, view(gone));
}

std::optional<Price> price_when_drained(Matching& matching, ShapeId shape, SlotId host) {
  const StateId empty = drained(matching, host);
  if (matching.clauses.first_denial(shape, empty)) return std::nullopt;
  std::optional<Price> price = matching.pricing.price(shape, empty);
  const bool may = price && !matching.limits.obstacle(price->limits, {}) &&
                   drain_lifts_caps(matching, shape, host, price->cost);
  return may ? price : std::nullopt;
}

Amounts least_piece(Matching& matching, ShapeId shape, SlotId host) {
  const Need& need = matching.pricing.need(shape);
  if (need.piece_is_certain) return need.piece;
  return matching.pricing.price(shape, drained(matching, host))->piece;
}

}  // namespace parley::negotiator
