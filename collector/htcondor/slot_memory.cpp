#include "collector/htcondor/slot_memory.h"

#include "collector/htcondor/ads.h"
#include "collector/htcondor/slot_table.h"

namespace parley::htcondor {

std::vector<negotiator::Machine> SlotMemory::complete(std::vector<negotiator::Machine> slots,
                                                      std::optional<std::int64_t> collector_started,
                                                      std::int64_t now) {
  const bool same_collector =
      collector_started && (collector_started == last_start_ || *collector_started < last_time_);
  if (!same_collector || !missing_since_.empty()) {
    SlotTable shown(std::move(slots));
    const auto has_ended = [&](const negotiator::Machine& slot) {
      const auto* parent = is_dynamic(slot.ad) ? shown.find(parent_name(slot.name)) : nullptr;
      return parent != nullptr && shown.unseen_children(*parent) == 0;
    };
    std::vector<negotiator::Machine> missing;
    std::unordered_map<std::string, std::int64_t> missing_since;
    for (negotiator::Machine& slot : last_) {
      if (shown.find(slot.name) != nullptr || has_ended(slot)) continue;
      const auto earlier = missing_since_.find(slot.name);
      const bool was_missing = earlier != missing_since_.end();
      const std::int64_t since = was_missing ? earlier->second : now;
      if ((same_collector && !was_missing) || now - since > update_interval_) continue;
      missing_since.emplace(slot.name, since);
      withhold(slot.ad);
      missing.push_back(std::move(slot));
    }
    missing_since_ = std::move(missing_since);
    slots = std::move(shown).take();
    for (negotiator::Machine& slot : missing) slots.push_back(std::move(slot));
  }
  last_ = slots;
  last_time_ = now;
  last_start_ = collector_started;
  return slots;
}

}  // namespace parley::htcondor
