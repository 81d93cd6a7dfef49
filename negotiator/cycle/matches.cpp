#include "negotiator/cycle/matches.h"

namespace parley::negotiator {
namespace {

void charge_match(Matching& matching, const Choice& choice, double times) {
  const Offer& offer = choice.offer;
  for (const Victim& victim : offer.victims)
    matching.shares.charge(victim.holder, -times * victim.weight);
  matching.shares.charge(matching.shapes[choice.shape].submitter, times * offer.price.cost);
  matching.limits.take(offer.price.limits, view(offer.victims), times);
}

}  // namespace

void apply_match(Matching& matching, const Choice& choice) {
  const Offer& offer = choice.offer;
  for (const Victim& victim : offer.victims) {
    if (victim.slot != offer.slot) matching.states.remove(victim.slot);
  }
  if (matching.pool.slots[offer.slot].carvable) {
    matching.states.resize(offer.slot, offer.price.rest);
  } else {
    matching.states.remove(offer.slot);
  }
  charge_match(matching, choice, 1);
  matching.placement.note_match(choice.shape, choice.job, {offer.slot, view(offer.victims)},
                                offer.price);
}

void take_back_match(Matching& matching, const Choice& choice) {
  matching.placement.take_back({choice.offer.slot, view(choice.offer.victims)});
  charge_match(matching, choice, -1);
}

}  // namespace parley::negotiator
