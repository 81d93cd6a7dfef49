#include "negotiator/search/carved_list.h"

#include <algorithm>

namespace parley::negotiator {

std::size_t CarvedList::add(const RankKey& key, StateId state) {
  constexpr std::size_t kLongestRun = 32;
  const auto stale = [this](const Entry& entry) { return is_stale(entry); };

  if (runs_.empty()) runs_.emplace_back();
  const auto run = std::partition_point(runs_.begin(), runs_.end() - 1,
                                        [&](const Run& each) { return is_better(each.last, key); });
  std::vector<Entry>& entries = run->entries;
  std::erase_if(entries, stale);
  const auto place = std::ranges::lower_bound(entries, key, is_better, &Entry::key);
  run->most.widen(entries.insert(place, {key, state, Room(states_->amounts(state))})->room);
  if (entries.size() < kLongestRun) return 0;

  Run later{{entries.begin() + kLongestRun / 2, entries.end()}, run->last, run->most};
  entries.resize(kLongestRun / 2);
  run->last = entries.back().key;
  runs_.insert(run + 1, std::move(later));
  // Carves move slots along the list, and leave whole runs behind.
  const std::size_t dropped = std::erase_if(
      runs_, [&](const Run& each) { return std::ranges::all_of(each.entries, stale); });
  return dropped > 0 ? 0 : kLongestRun * sizeof(Entry);
}

}  // namespace parley::negotiator
