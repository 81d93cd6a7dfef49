#include "negotiator/search/untouched_fits.h"

#include <algorithm>
#include <cmath>

namespace parley::negotiator {

constexpr std::size_t kMostBytesKept = 64'000'000;  // past it, all is forgotten
constexpr std::size_t kBytesPerEntry = 64;

namespace {

bool reads_resources(const Clause& clause) {
  return clause.truth->machines->follows_state() ||
         std::ranges::any_of(clause.comparisons, [](const Comparison& comparison) {
           return comparison.measure->machines->follows_state();
         });
}

}  // namespace

UntouchedFits::Hosts UntouchedFits::of(ShapeId shape) {
  if (batches_.empty()) sort_into_batches();
  if (bytes_kept_ > kMostBytesKept) {
    figures_.clear();
    truths_.clear();
    bytes_kept_ = 0;
  }
  Hosts found;
  Flags alive;
  Flags before;
  Flags hopeless;
  for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
    const std::vector<SlotId>& hosts = batches_[batch].hosts;
    alive.assign(hosts.size(), 1);
    hopeless.assign(hosts.size(), 0);
    for (const Conjunction* side : {&matching_.clauses.of_job(shape), batches_[batch].clauses}) {
      for (const Clause* clause : *side) {
        before = alive;
        sift(alive, batch, *clause, shape);
        if (reads_resources(*clause)) continue;
        std::ranges::transform(before, alive, before.begin(), std::bit_xor());
        std::ranges::transform(before, hopeless, hopeless.begin(), std::bit_or());
      }
    }
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      if (hopeless[i] != 0) found.hopeless.push_back(hosts[i]);
      if (alive[i] != 0 && matching_.pricing.fits(shape, hosts[i]))
        found.fitting.push_back(hosts[i]);
    }
  }
  return found;
}

void UntouchedFits::sort_into_batches() {
  boost::unordered_flat_map<const Conjunction*, std::size_t> places;
  for (SlotId slot = 0; slot < matching_.pool.slots.size(); ++slot) {
    if (matching_.pool.slots[slot].availability != Availability::free) continue;
    const Conjunction* clauses = &matching_.clauses.of_slot(slot);
    const auto [place, added] = places.try_emplace(clauses, batches_.size());
    if (added) batches_.push_back({clauses});
    batches_[place->second].hosts.push_back(slot);
  }
}

void UntouchedFits::sift(Flags& alive, std::size_t batch, const Clause& clause, ShapeId shape) {
  if (std::ranges::find(alive, 1) == alive.end()) return;
  for (const Comparison& comparison : clause.comparisons) {
    const double bound = comparison.sign * matching_.memo.get(*comparison.bound, shape, kNone);
    if (std::isnan(bound)) continue;
    std::uint8_t* flag = alive.data();
    for (const double& figure : figures(batch, comparison)) {
      if (!std::isnan(figure)) {
        *flag &= figure >= bound;
      } else if (*flag != 0) {
        *flag = !matching_.clauses.test(clause, shape, batches_[batch].hosts[flag - alive.data()]);
      }
      ++flag;
    }
    return;
  }
  std::ranges::transform(alive, truths(batch, clause, shape), alive.begin(), std::bit_and());
}

// NaN where the measure cannot tell.
const std::vector<double>& UntouchedFits::figures(std::size_t batch, const Comparison& comparison) {
  const auto [known, added] = figures_.try_emplace({batch, &comparison});
  if (!added) return known->second;
  const std::vector<SlotId>& hosts = batches_[batch].hosts;
  known->second.resize(hosts.size());
  std::ranges::transform(hosts, known->second.begin(), [&](SlotId host) {
    return comparison.figure(matching_.memo.get(*comparison.measure, kNone, host));
  });
  bytes_kept_ += kBytesPerEntry + hosts.size() * sizeof(double);
  return known->second;
}

const UntouchedFits::Flags& UntouchedFits::truths(std::size_t batch, const Clause& clause,
                                                  ShapeId shape) {
  Formula& truth = *clause.truth;
  const auto key = [&] { return std::tuple(batch, clause.id, truth.jobs->class_of(shape)); };
  if (const auto known = truths_.find(key()); known != truths_.end() && !truth.is_changing()) {
    return known->second;
  }
  matching_.memo.prepare(truth, shape, batches_[batch].hosts);
  Flags flags(batches_[batch].hosts.size());
  std::ranges::transform(batches_[batch].hosts, flags.begin(),
                         [&](SlotId host) { return matching_.memo.get(truth, shape, host) != 0; });
  bytes_kept_ += kBytesPerEntry + flags.size();
  // Those evaluations may have read more of the job, which changes the key.
  return truths_[key()] = std::move(flags);
}

}  // namespace parley::negotiator
