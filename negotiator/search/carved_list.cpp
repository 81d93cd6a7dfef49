#include "negotiator/search/carved_list.h"

#include <algorithm>

namespace parley::negotiator {
namespace {

constexpr std::size_t kLongestRun = 32;

}  // namespace

void CarvedList::Run::measure() {
  largest = entries.front().room;
  for (const Entry& entry : entries) {
    std::ranges::transform(largest, entry.room, largest.begin(), std::ranges::max);
  }
}

std::vector<CarvedList::Entry>::iterator CarvedList::Run::place_of(const Standing& standing) {
  return std::ranges::lower_bound(entries, standing, is_better, &Entry::standing);
}

std::vector<CarvedList::Run>::iterator CarvedList::run_for(const Standing& standing) {
  return std::partition_point(runs_.begin(), runs_.end() - 1, [&](const Run& run) {
    return is_better(run.entries.back().standing, standing);
  });
}

StateId CarvedList::state_of(SlotId slot) const {
  const auto known = present_.find(slot);
  return known != present_.end() ? known->second.second : kNone;
}

void CarvedList::erase(const Standing& standing) {
  const auto run = run_for(standing);
  run->entries.erase(run->place_of(standing));
  if (run->entries.empty()) {
    runs_.erase(run);
  } else {
    run->measure();
  }
}

void CarvedList::put(Entry entry) {
  const auto [known, added] = present_.try_emplace(entry.standing.slot);
  if (!added) erase(known->second.first);
  known->second = {entry.standing, entry.state};

  if (runs_.empty()) runs_.emplace_back();
  const auto run = run_for(entry.standing);
  const auto place = run->place_of(entry.standing);
  run->entries.insert(place, std::move(entry));
  if (run->entries.size() <= kLongestRun) return run->measure();

  Run later{{run->entries.begin() + kLongestRun / 2, run->entries.end()}};
  run->entries.resize(kLongestRun / 2);
  run->measure();
  later.measure();
  runs_.insert(run + 1, std::move(later));
}

}  // namespace parley::negotiator
