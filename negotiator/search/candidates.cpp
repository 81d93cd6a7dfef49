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

void Candidates::catch_up(List& list, ShapeId shape) {
  const SlotStates& states = matching_.states;
  const std::span<const SlotId> changes = states.changes();
  for (std::size_t i = std::exchange(list.changes_seen, changes.size()); i < changes.size(); ++i) {
    const SlotId host = changes[i];
    Verdict& verdict = list.verdicts[host];
    if (verdict == Verdict::never || !states.is_latest(i)) continue;
    const bool listed = verdict == Verdict::listed;
    if (listed && surely_still_fits(list, shape, host)) continue;
    verdict = judge(shape, states.current(host));
    if ((verdict == Verdict::listed) == listed) continue;
    const auto place = std::ranges::lower_bound(list.hosts, host);
    listed ? list.hosts.erase(place) : list.hosts.insert(place, host);
    // The clauses may have read more of this host than of those before it.
    if (!listed) list.margins.clear();
  }
}

Candidates::Verdict Candidates::judge(ShapeId shape, StateId state) {
  if (state == kNone || !matching_.pricing.fits(shape, state)) return Verdict::unlisted;
  const std::optional<Denial> denial = matching_.clauses.first_denial(shape, state);
  if (!denial) return Verdict::listed;
  return denial->follows_state() ? Verdict::unlisted : Verdict::never;
}

// Every list sees every carve, so this spares most of them a test of all the clauses.
bool Candidates::surely_still_fits(List& list, ShapeId shape, SlotId host) {
  const StateId state = matching_.states.current(host);
  if (state == kNone) return false;
  const Conjunction& of_slot = matching_.clauses.of_slot(host);
  auto known = list.margins.find(&of_slot);
  if (known == list.margins.end()) {
    if (list.margins.size() == kMostMargins) return false;
    known = list.margins.emplace(&of_slot, margin_for(shape, of_slot)).first;
  }
  const Margin& margin = known->second;
  return std::ranges::equal(matching_.states.amounts(state), margin.least, std::greater()) &&
         (margin.other.empty() || !matching_.clauses.first_denial(margin.other, shape, state));
}

Candidates::Margin Candidates::margin_for(ShapeId shape, const Conjunction& of_slot) {
  const Need& need = matching_.pricing.need(shape);
  Margin margin{need.piece};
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
