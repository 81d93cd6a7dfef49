#include "negotiator/reservations/holds.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace parley::reservations {

std::vector<negotiator::Hold> HoldAccount::holds() const {
  std::vector<negotiator::Hold> all(entries.size());
  std::ranges::transform(entries, all.begin(), &Entry::hold);
  return all;
}

void HoldAccount::charge_until(std::int64_t now) {
  if (now <= charged_until) return;
  for (Entry& entry : entries) {
    const double cost = entry.hold.idle_cores * static_cast<double>(now - charged_until);
    entry.idle_core_seconds += cost;
    idle_core_seconds += cost;
  }
  charged_until = now;
}

void HoldAccount::replace(const std::vector<negotiator::Hold>& holds, std::int64_t now) {
  charge_until(now);
  const auto key_of = [](const negotiator::Hold& hold) {
    return std::tuple(hold.machine, hold.schedd, hold.job);
  };
  std::map<std::tuple<std::string, std::string, std::string>, double> costs;
  for (const Entry& entry : entries) costs[key_of(entry.hold)] = entry.idle_core_seconds;
  entries.clear();
  entries.reserve(holds.size());
  for (const negotiator::Hold& hold : holds) entries.push_back({hold, costs[key_of(hold)]});
}

}  // namespace parley::reservations
