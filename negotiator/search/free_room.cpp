#include "negotiator/search/free_room.h"

#include "negotiator/search/scan.h"

namespace parley::negotiator {

class FreeRoom::Search {
 public:
  Search(FreeRoom& room, ShapeId shape, Pass pass, Screen* screen)
      : room_(room),
        matching_(room.matching_),
        memory_(room.memories_[shape]),
        shape_(shape),
        pass_(pass),
        screen_(screen),
        need_(matching_.pricing.need(shape)) {}

  Outcome run() && {
    // Later passes look for a slot even so, to tell a full quota from a full pool.
    // A submitter with quota left for one more core is seldom blocked, and that is quick to see.
    if (pass_ == Pass::promises && is_blocked_at(1) && is_blocked_everywhere())
      return {.wait = Wait::for_eviction};

    if (screen_ != nullptr && !screen_->few.empty()) {
      screen_->skipped = true;
      search_among(screen_->few);
      return std::move(outcome_);
    }
    search_among(matching_.states.tried_parents());
    RankOrder& order = room_.orders_.for_shape(shape_, false);
    search_carved(order);
    search_untouched(order);
    if (memory_.hopes_for_carve) outcome_.retry_after(Wait::for_match);
    return std::move(outcome_);
  }

 private:
  enum class Step { go_on, never_fits, stop };

  // For a state in a rank order, which knows nothing of a gang's trial.
  Passage screen(SlotId host) {
    if (!matching_.states.is_tried(host)) return screen_->look_at(host);
    screen_->skipped = true;
    return Passage::not_now;
  }

  void search_among(std::span<const SlotId> hosts) {
    for (const SlotId host : hosts) {
      const StateId state = matching_.states.tentative(host);
      if (state == kNone || screen_->look_at(host) != Passage::open ||
          !matching_.pricing.fits(shape_, state))
        continue;
      if (!matching_.clauses.first_denial(shape_, state)) weigh_up(state, Taste{});
    }
  }

  void search_carved(RankOrder& order) {
    order.carved.for_each_with_room(need_.piece, [&](SlotId slot, StateId state) {
      if (screen_ != nullptr && screen(slot) != Passage::open) return true;
      if (is_sure_to_be_blocked(state)) return true;
      const std::optional<Denial> denial = matching_.clauses.first_denial(shape_, state);
      if (!denial) return weigh_up(state, order.taste) != Step::stop;
      if (denial->is_changing() || denial->yields_to_carving())
        outcome_.retry_after(Wait::for_match);
      return true;
    });
  }

  void search_untouched(RankOrder& order) {
    if (gave_up_) return;
    Scan scan(matching_, order.lineup, shape_, memory_.bookmark.in(order));
    while (const std::optional<StateId> state = scan.next()) {
      if (const Passage passage = screen_ != nullptr ? screen(*state) : Passage::open;
          passage != Passage::open) {
        if (passage == Passage::never) scan.reject();
        continue;
      }
      if (is_sure_to_be_blocked(*state)) continue;
      if (outcome_.offer &&
          outcome_.beats_all_from(matching_.ranking.key_of(shape_, *state, order.taste),
                                  order.taste)) {
        break;
      }
      if (!scan.admits()) continue;
      const Step step = weigh_up(*state, order.taste);
      if (step == Step::stop) break;
      if (step == Step::never_fits) scan.reject();
    }
    memory_.hopes_for_carve = memory_.hopes_for_carve || scan.hopes_for_carve();
    if (scan.met_changing_denial()) outcome_.retry_after(Wait::for_match);
  }

  // Both Requirements hold.
  Step weigh_up(StateId state, const Taste& taste) {
    std::optional<Price> price = matching_.pricing.price(shape_, state);
    if (!price) {
      if (need_.piece_is_certain) return Step::never_fits;
      outcome_.retry_after(Wait::for_match);
      return Step::go_on;
    }
    if (const auto obstacle = matching_.obstacle(pass_, shape_, price->cost, price->limits)) {
      if (!outcome_.obstacle) outcome_.obstacle = obstacle;
      // A piece might cost less, or take other limits, once its slot is carved further.
      outcome_.retry_after(is_sure_to_be_blocked(state) ? Wait::for_eviction : Wait::for_match);
      gave_up_ = is_blocked_everywhere();
      return gave_up_ ? Step::stop : Step::go_on;
    }
    const RankKey key = matching_.ranking.key_of(shape_, state, false);
    if (outcome_.beats_all_from(key, taste)) return Step::stop;
    outcome_.consider({key.slot, std::move(*price), key});
    return taste.settles_order() ? Step::stop : Step::go_on;
  }

  bool is_sure_to_be_blocked(StateId state) {
    if (!outcome_.obstacle) return false;
    const Slot& slot = matching_.pool.slots[matching_.states.slot_of(state)];
    return is_blocked_at(slot.carvable ? matching_.pricing.least_piece_cost(shape_) : slot.weight);
  }

  bool is_blocked_everywhere() {
    return is_blocked_at(room_.lightest_static_slot_) &&
           is_blocked_at(matching_.pricing.least_piece_cost(shape_));
  }

  bool is_blocked_at(double cost) {
    if (cost >= least_blocked_cost_) return true;
    if (!matching_.obstacle(pass_, shape_, cost,
                            need_.limits.value_or(ConcurrencyLimits::kNoLimits))) {
      return false;
    }
    least_blocked_cost_ = cost;
    return true;
  }

  FreeRoom& room_;
  Matching& matching_;
  Memory& memory_;
  ShapeId shape_;
  Pass pass_;
  Screen* screen_;
  const Need& need_;
  Outcome outcome_;
  double least_blocked_cost_ = kInfinity;
  bool gave_up_ = false;
};

FreeRoom::FreeRoom(Matching& matching, RankOrders& orders) : matching_(matching), orders_(orders) {
  for (const Slot& slot : matching.pool.slots) {
    if (slot.availability == Availability::free && !slot.carvable) {
      lightest_static_slot_ = std::min(lightest_static_slot_, slot.weight);
    }
  }
}

Outcome FreeRoom::search(ShapeId shape, Pass pass, Screen* screen) {
  if (shape >= memories_.size()) memories_.resize(matching_.shapes.size());
  Memory& memory = memories_[shape];
  const SlotStates& states = matching_.states;
  const bool hopeless = !states.any_free() || memory.hopeless_at == states.growths();
  if (hopeless && states.tried_parents().empty()) return {};

  Outcome outcome = Search(*this, shape, pass, screen).run();
  if (!outcome.offer && outcome.wait == Wait::for_room && !(screen != nullptr && screen->skipped)) {
    memory.hopeless_at = states.growths();
  }
  return outcome;
}

}  // namespace parley::negotiator
