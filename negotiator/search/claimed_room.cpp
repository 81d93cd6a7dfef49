#include "negotiator/search/claimed_room.h"

#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>

#include "negotiator/search/scan.h"

namespace parley::negotiator {

// An offer is ranked as its first victim is, and that victim passes the gate of some rule. So one
// scan for each rule, in rank order, meets the best offer.
class ClaimedRoom::Search {
 public:
  Search(ClaimedRoom& room, EvictionAttempt& attempt, Outcome& outcome, const Screen* screen)
      : room_(room),
        matching_(room.matching_),
        rules_(room.rules_),
        attempt_(attempt),
        outcome_(outcome),
        screen_(screen) {}

  void run() {
    search_tried_parents();
    search_by(EvictionRule::rank);
    if (attempt_.pass != Pass::preemption) return;
    if (matching_.policy.group_reclaim.value) search_by(EvictionRule::reclaim);
    search_by(EvictionRule::priority);
  }

 private:
  struct Bounds {
    double least_cost = 0;
    double least_lost = 0;  // by the first victim's holder
    double most_freed = 0;  // infinite where others may lose too
  };

  // The rank orders know nothing of a gang's trial.
  void search_tried_parents() {
    for (const SlotId parent : matching_.states.tried_parents()) {
      if (!screen_->wants(parent)) continue;
      for (const SlotId child : matching_.pool.family_of(parent).children) {
        if (rules_.is_evictable(child)) collect_offers(child);
      }
    }
  }

  bool is_screened_out(SlotId slot) const {
    const SlotId host = matching_.placement.topology().host_of(slot);
    return matching_.states.is_tried(host) || !screen_->wants(host);
  }

  void search_by(EvictionRule rule) {
    Memory& memory = room_.memories_[attempt_.shape][static_cast<std::size_t>(rule)];
    if (memory.growths != matching_.states.growths()) memory = {matching_.states.growths()};
    if (memory.hopeless) return;

    memory.hopeless = !room_.orders_.is_sorted_for(attempt_.shape, true) && !is_worth_sorting(rule);
    if (memory.hopeless) return;
    RankOrder& order = room_.orders_.for_shape(attempt_.shape, true);
    if (std::exchange(memory.order, order.serial) != order.serial) {
      memory.starts.assign(room_.bands_.size(), 0);
    }
    scan_order(order, memory.starts, rule);
    memory.hopeless = std::ranges::min(memory.starts) == order.lineup.size();
    if (!memory.hopeless) outcome_.retry_after(Wait::for_match);
  }

  // In most pools no claim passes any gate, and the claimed slots need never be ranked.
  bool is_worth_sorting(EvictionRule rule) {
    Position start = 0;
    Scan scan(matching_, room_.orders_.all_claimed(), attempt_.shape, start, &rules_.gate(rule));
    while (scan.next()) {
      if (scan.admits() || scan.met_changing_denial()) return true;
    }
    return false;
  }

  Word bands_that_could_lose(EvictionRule rule) {
    ++room_.scans_;
    Word bands = 0;
    for (std::size_t band = 0; band < room_.bands_.size(); ++band) {
      const auto could = [&](SubmitterId holder) { return holder_could_lose(holder, rule); };
      const std::span<const SubmitterId> members = room_.bands_.members(band);
      const bool one_will_do =
          room_.bands_.is_uniform(band) && !is_in_takers_group(members.front());
      if (std::ranges::any_of(one_will_do ? members.first(1) : members, could))
        bands |= bit_of(band);
    }
    return bands;
  }

  void scan_order(RankOrder& order, std::vector<Position>& starts, EvictionRule rule) {
    const Word bands = bands_that_could_lose(rule);
    Position start = order.lineup.size();
    for_each_bit(bands, [&](std::size_t band) { start = std::min(start, starts[band]); });
    Scan scan(matching_, order.lineup, attempt_.shape, start, &rules_.gate(rule));
    scan.keep_to(bands, order.lineup.band_positions(room_.bands_), starts);

    // A band's start follows the scan until it meets a claim that may yet serve.
    Word following = bands;
    const auto leave_here = [&](std::size_t band) {
      starts[band] = std::max(starts[band], scan.position());
      following &= ~bit_of(band);
    };
    for (bool done = false; !done;) {
      const std::optional<StateId> slot = scan.next();
      if (!slot) break;
      done = visit(scan, *slot, order.taste, rule);
      const std::size_t band = room_.bands_.band_of(matching_.pool.slots[*slot].holder);
      if (!scan.rejected() && (following & bit_of(band)) != 0) leave_here(band);
    }
    for_each_bit(following, leave_here);
  }

  // Returns whether no later slot can give a better offer.
  bool visit(Scan& scan, SlotId slot, const Taste& taste, EvictionRule rule) {
    if (!claim_could_go(slot, rule) || (screen_ != nullptr && is_screened_out(slot))) return false;
    if (is_beaten(slot, taste)) return true;
    if (!scan.admits()) return false;
    if (is_out_of_reach(slot)) {
      scan.reject();
      return false;
    }
    collect_offers(slot);
    return outcome_.offer && outcome_.offer->key.slot == slot && taste.settles_order();
  }

  bool is_out_of_reach(SlotId slot) {
    if (!matching_.pool.slots[slot].returns_to_parent()) return false;
    const SlotId parent = matching_.pool.family_of(slot).parent;
    const auto [known, added] = out_of_reach_.try_emplace(parent);
    if (added) known->second = rules_.is_out_of_reach(attempt_.shape, parent);
    return known->second;
  }

  bool is_beaten(SlotId slot, const Taste& taste) {
    return outcome_.offer &&
           outcome_.beats_all_from(matching_.ranking.key_of(attempt_.shape, slot, taste), taste);
  }

  // These three are quick tests, by shares alone, that every first victim passes.
  bool claim_could_go(SlotId id, EvictionRule rule) {
    const Slot& slot = matching_.pool.slots[id];
    if (!slot.returns_to_parent())
      return shares_allow(slot.holder, rule, {slot.weight, slot.weight, slot.weight});
    return shares_allow(slot.holder, rule,
                        {matching_.pricing.least_piece_cost(attempt_.shape), slot.weight,
                         rules_.allows_several(attempt_.pass) ? kInfinity : slot.weight});
  }

  bool holder_could_lose(SubmitterId holder, EvictionRule rule) {
    const HolderBands& bands = room_.bands_;
    Bounds bounds{bands.lightest_claim(), bands.lightest_claim(), bands.heaviest_claim()};
    if (bands.any_dynamic()) {
      bounds.least_cost =
          std::min(bounds.least_cost, matching_.pricing.least_piece_cost(attempt_.shape));
      if (rules_.allows_several(attempt_.pass)) bounds.most_freed = kInfinity;
    }
    // In another group, all who have no floor stand or fall together.
    const Account& account = matching_.shares.account(holder);
    if (account.floor > 0 || is_in_takers_group(holder)) {
      return shares_allow(holder, rule, bounds);
    }
    Answer& answer = room_.answers_[group_of(account.branch)];
    if (answer.scan != room_.scans_) answer = {room_.scans_, shares_allow(holder, rule, bounds)};
    return answer.could_go;
  }

  bool is_in_takers_group(SubmitterId holder) const {
    return matching_.shares.account(holder).branch == matching_.shares.account(taker_).branch;
  }

  bool shares_allow(SubmitterId holder, EvictionRule rule, const Bounds& bounds) {
    if (!rules_.shares_permit(rule, attempt_, bounds.least_cost, {kNone, holder, bounds.least_lost},
                              {})) {
      return false;
    }
    const Victim freed{kNone, holder, bounds.most_freed};
    return bounds.most_freed == kInfinity ||
           !cap_in_the_way(matching_.shares, attempt_.pass, taker_, bounds.least_cost, {&freed, 1});
  }

  void collect_offers(SlotId slot) {
    if (!matching_.pool.slots[slot].returns_to_parent())
      return consider(rules_.evict_one(attempt_, slot));

    const SlotId parent = matching_.pool.family_of(slot).parent;
    if (has_free_offer_ && rules_.is_allowed_as_it_is(attempt_, parent)) return;
    if (!matching_.policy.allow_pslot_preemption.value) consider(rules_.evict_one(attempt_, slot));
    if (rules_.allows_several(attempt_.pass) && parents_tried_.insert(parent).second) {
      consider(rules_.evict_several(attempt_, parent));
    }
  }

  void consider(std::optional<Offer> offer) {
    if (!offer) return;
    const bool needs_fewer = outcome_.offer && outcome_.offer->key.slot == offer->key.slot &&
                             offer->victims.size() < outcome_.offer->victims.size();
    if (needs_fewer) outcome_.offer.reset();
    outcome_.consider(std::move(*offer));
  }

  ClaimedRoom& room_;
  Matching& matching_;
  EvictionRules& rules_;
  EvictionAttempt& attempt_;
  Outcome& outcome_;
  const Screen* screen_;
  SubmitterId taker_ = matching_.shapes[attempt_.shape].submitter;
  bool has_free_offer_ = outcome_.offer.has_value();
  boost::unordered_flat_set<SlotId> parents_tried_;
  boost::unordered_flat_map<SlotId, bool> out_of_reach_;
};

ClaimedRoom::ClaimedRoom(Matching& matching, RankOrders& orders, EvictionRules& rules)
    : matching_(matching),
      orders_(orders),
      rules_(rules),
      bands_(matching.pool, matching.shares),
      answers_(matching.policy.groups.size()) {}

void ClaimedRoom::search(ShapeId shape, Pass pass, Outcome& outcome, const Screen* screen) {
  if (bands_.size() == 0 || (pass == Pass::preemption && outcome.offer)) return;
  if (shape >= memories_.size()) memories_.resize(matching_.shapes.size());

  EvictionAttempt attempt{shape, pass};
  Search(*this, attempt, outcome, screen).run();
  if (outcome.offer || !attempt.spared_some) return;
  attempt.spares = false;
  Search(*this, attempt, outcome, screen).run();
  if (outcome.offer) outcome.offer->spares = false;
}

}  // namespace parley::negotiator
