#include "negotiator/search/candidates.h"

#include <algorithm>

namespace parley::negotiator {

constexpr std::size_t kMostHostsListed = 16'000'000;  // 64 MB; past it, all lists are dropped
constexpr std::size_t kMostMargins = 32;

bool Candidates::fits(ShapeId shape, StateId state) {
  return state != kNone && matching_.pricing.fits(shape, state) &&
         !matching_.clauses.first_denial(shape, state);
}

std::span<const SlotId> Candidates::of(ShapeId shape) {
  List list;
  const std::optional<ClassId> before = matching_.memo.fit_class(shape);
  if (const auto known = before ? lists_.find(*before) : lists_.end(); known != lists_.end()) {
    list = std::move(known->second);
    lists_.erase(known);
  } else {
    list = list_untouched(shape);
    if ((hosts_listed_ += list.hosts.capacity() + list.verdicts.size() / sizeof(SlotId)) >
        kMostHostsListed) {
      lists_.clear();
      hosts_listed_ = 0;
    }
  }
  catch_up(list, shape);
  // Those tests may have read more of the job, so that the list holds for fewer shapes.
  const std::optional<ClassId> after = matching_.memo.fit_class(shape);
  return ((after ? lists_[*after] : unshared_) = std::move(list)).hosts;
}

Candidates::List Candidates::list_untouched(ShapeId shape) {
  List list{untouched_.of(shape), std::vector<Verdict>(matching_.pool.slots.size())};
  for (const SlotId host : list.hosts) list.verdicts[host] = Verdict::listed;
  return list;
}

void Candidates::copy_new_changes() {
  const SlotStates& states = matching_.states;
  for (const SlotId host : states.changes().subspan(changes_.size())) {
    const StateId state = states.current(host);
    changes_.push_back(state == kNone
                           ? Change{host}
                           : Change{host, &matching_.clauses.of_slot(host), states.amounts(state)});
  }
}

void Candidates::catch_up(List& list, ShapeId shape) {
  copy_new_changes();
  const SlotStates& states = matching_.states;
  const Amounts& piece = matching_.pricing.need(shape).piece;
  for (std::size_t i = std::exchange(list.changes_seen, changes_.size()); i < changes_.size();
       ++i) {
    const Change& change = changes_[i];
    Verdict& verdict = list.verdicts[change.host];
    if (verdict == Verdict::never || !states.is_latest(i)) continue;
    const bool listed = verdict == Verdict::listed;
    const bool has_room = change.requirements != nullptr &&
                          std::ranges::equal(change.room, piece, std::greater_equal());
    if (has_room && listed && surely_still_fits(list, shape, change)) continue;
    verdict = has_room ? judge(shape, states.current(change.host)) : Verdict::unlisted;
    if ((verdict == Verdict::listed) == listed) continue;
    const auto place = std::ranges::lower_bound(list.hosts, change.host);
    listed ? list.hosts.erase(place) : list.hosts.insert(place, change.host);
    // The clauses may have read more of this host than of those before it.
    if (!listed) list.margins.clear();
  }
}

Candidates::Verdict Candidates::judge(ShapeId shape, StateId state) {
  if (!matching_.pricing.fits(shape, state)) return Verdict::unlisted;
  const std::optional<Denial> denial = matching_.clauses.first_denial(shape, state);
  if (!denial) return Verdict::listed;
  return denial->follows_state() ? Verdict::unlisted : Verdict::never;
}

// Spares most lists a test of all the clauses.
bool Candidates::surely_still_fits(List& list, ShapeId shape, const Change& change) {
  auto known = std::ranges::find(list.margins, change.requirements, &Margin::requirements);
  if (known == list.margins.end()) {
    if (list.margins.size() == kMostMargins) return false;
    known = list.margins.insert(known, margin_for(shape, *change.requirements));
  }
  return std::ranges::equal(change.room, known->least, std::greater()) &&
         (known->other.empty() || !matching_.clauses.first_denial(
                                      known->other, shape, matching_.states.current(change.host)));
}

Candidates::Margin Candidates::margin_for(ShapeId shape, const Conjunction& of_slot) {
  const Need& need = matching_.pricing.need(shape);
  Margin margin{&of_slot, need.piece};
  const bool is_exact = need.piece_is_certain && matching_.pool.carvers.size() == 1;
  for (double& least : margin.least) {
    if (!is_exact) least = kInfinity;
    if (least == 0) least = -kInfinity;
  }
  for (const Conjunction* clauses : {&matching_.clauses.of_job(shape), &of_slot}) {
    for (Clause* clause : *clauses) {
      if (!raise_to_meet(margin.least, *clause, shape)) margin.other.push_back(clause);
    }
  }
  return margin;
}

// False if the clause reads resources other than as in `TARGET.Memory >= RequestMemory`.
bool Candidates::raise_to_meet(Amounts& least, const Clause& clause, ShapeId shape) {
  if (clause.truth->machines->follows_state()) return false;
  for (const Comparison& comparison : clause.comparisons) {
    const Partition& reads = *comparison.measure->machines;
    if (!reads.follows_state()) continue;
    const double bound = matching_.memo.get(*comparison.bound, shape, kNone);
    const auto& resources = matching_.pool.resources;
    const auto resource =
        std::ranges::find_if(resources, [&](classad::Name name) { return reads.has(name); });
    if (Denial{&clause, &comparison}.yields_to_carving() || std::isnan(bound) ||
        resource == resources.end())
      return false;
    double& amount = least[resource - resources.begin()];
    amount = std::max(amount, std::max(bound, 0.0) + kTolerance);
  }
  return true;
}

}  // namespace parley::negotiator
