#include "negotiator/search/candidates.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace parley::negotiator {

constexpr std::size_t kMostWordsListed = 4'000'000;  // 64 MB; past it, all lists are dropped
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
    if (lists_.size() * list.listed.size() > kMostWordsListed) lists_.clear();
  }
  catch_up(list, shape);
  const std::span<const SlotId> hosts = hosts_in(list);
  // Those tests may have read more of the job, so that the list holds for fewer shapes.
  if (const auto after = matching_.memo.fit_class(shape)) lists_[*after] = std::move(list);
  return hosts;
}

void Candidates::number_hosts() {
  hosts_ = matching_.placement.topology().hosts();
  number_of_.assign(matching_.pool.slots.size(), kNone);
  for (std::uint32_t number = 0; number < hosts_.size(); ++number)
    number_of_[hosts_[number]] = number;
  answer_.resize(hosts_.size());
}

Candidates::List Candidates::list_untouched(ShapeId shape) {
  if (number_of_.empty()) number_hosts();
  const auto bits_of = [&](const std::vector<SlotId>& hosts) {
    std::vector<Word> bits(words_for(hosts_.size()));
    for (const SlotId host : hosts) bits[number_of_[host] / kWordBits] |= bit_of(number_of_[host]);
    return bits;
  };
  const UntouchedFits::Hosts hosts = untouched_.of(shape);
  return {bits_of(hosts.fitting), bits_of(hosts.hopeless)};
}

std::span<const SlotId> Candidates::hosts_in(const List& list) {
  SlotId* end = answer_.data();
  for (std::size_t word = 0; word < list.listed.size(); ++word) {
    const SlotId* hosts = hosts_.data() + word * kWordBits;
    for (Word bits = list.listed[word]; bits != 0; bits &= bits - 1)
      *end++ = hosts[std::countr_zero(bits)];
  }
  return {answer_.data(), end};
}

void Candidates::copy_new_changes() {
  const SlotStates& states = matching_.states;
  for (const SlotId host : states.changes().subspan(changes_.size())) {
    const StateId state = states.current(host);
    changes_.push_back(state == kNone ? Change{number_of_[host]}
                                      : Change{number_of_[host], &matching_.clauses.of_slot(host),
                                               states.amounts(state)});
  }
}

void Candidates::catch_up(List& list, ShapeId shape) {
  copy_new_changes();
  const SlotStates& states = matching_.states;
  const Amounts& piece = matching_.pricing.need(shape).piece;
  for (std::size_t i = std::exchange(list.changes_seen, changes_.size()); i < changes_.size();
       ++i) {
    const Change& change = changes_[i];
    if (change.host == kNone || !states.is_latest(i)) continue;
    const std::size_t word = change.host / kWordBits;
    const Word bit = bit_of(change.host);
    if ((list.never[word] & bit) != 0) continue;
    const bool listed = (list.listed[word] & bit) != 0;
    const bool has_room = change.requirements != nullptr &&
                          std::ranges::equal(change.room, piece, std::greater_equal());
    if (has_room && listed && surely_still_fits(list, shape, change)) continue;
    const Verdict verdict =
        has_room ? judge(shape, states.current(hosts_[change.host])) : Verdict::unlisted;
    if (verdict == Verdict::never) list.never[word] |= bit;
    if ((verdict == Verdict::listed) == listed) continue;
    list.listed[word] ^= bit;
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
         (known->other.empty() ||
          !matching_.clauses.first_denial(known->other, shape,
                                          matching_.states.current(hosts_[change.host])));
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
