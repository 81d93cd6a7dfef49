#include "negotiator/index/indexed_slots.h"

#include <algorithm>
#include <utility>

#include "negotiator/pool/lookup.h"

namespace parley::negotiator {

void IndexedSlots::put(Machine machine) {
  auto known = by_name_.find(machine.name);
  if (known == by_name_.end()) {
    Entry& entry = *order_.emplace_back(std::make_unique<Entry>(Entry{{std::move(machine.name)}}));
    known = by_name_.emplace(entry.machine.name, &entry).first;
  }
  Entry& entry = *known->second;
  sleepers_.note_replaced(entry.machine, std::exchange(entry.machine.ad, std::move(machine.ad)));
  entry.machine.origin = machine.origin;
  if (!std::exchange(entry.present, true)) ++present_;
  mark_unread(entry);
}

void IndexedSlots::remove(std::string_view name) {
  const auto known = by_name_.find(name);
  if (known == by_name_.end() || !std::exchange(known->second->present, false)) return;
  sleepers_.note_removed(known->second->machine);
  known->second->machine.ad = {};
  known->second->facts = {.in_pool = false};
  --present_;
  in_pool_.clear();
}

void IndexedSlots::forget_readings() {
  for (const auto& entry : order_) mark_unread(*entry);
}

std::span<const SlotFacts* const> IndexedSlots::read(const Reading& reading) {
  std::erase_if(timed_, [](const Entry* entry) { return !entry->present || entry->unread; });
  if (std::exchange(read_at_, reading.now) != reading.now) {
    Warnings given_before;
    read_entries(std::exchange(timed_, {}),
                 {reading.policy, reading.now, reading.threads, given_before});
  }
  for (Entry* entry : unread_) entry->unread = false;
  std::erase_if(unread_, [](const Entry* entry) { return !entry->present; });
  read_entries(std::exchange(unread_, {}), reading);
  if (in_pool_.empty()) {
    tidy_order();
    for (const auto& entry : order_) {
      if (entry->facts.in_pool) in_pool_.push_back(&entry->facts);
    }
  }
  return in_pool_;
}

void IndexedSlots::mark_unread(Entry& entry) {
  if (!std::exchange(entry.unread, true)) unread_.push_back(&entry);
}

void IndexedSlots::read_entries(const Entries& entries, const Reading& reading) {
  std::vector<SlotFacts*> facts;
  std::vector<bool> were_in_pool;
  for (Entry* entry : entries) {
    entry->facts.machine = &entry->machine;
    facts.push_back(&entry->facts);
    were_in_pool.push_back(entry->facts.in_pool);
  }
  read_slots(facts, reading, names_);
  auto was_in_pool = were_in_pool.begin();
  for (Entry* entry : entries) {
    if (entry->facts.in_pool != *was_in_pool++) in_pool_.clear();
    if (entry->facts.depends_on_time) timed_.push_back(entry);
  }
}

void IndexedSlots::tidy_order() {
  const auto before = [](const auto& a, const auto& b) {
    return SlotKey(a->machine.name) < SlotKey(b->machine.name);
  };
  const auto first_new = order_.begin() + static_cast<std::ptrdiff_t>(sorted_);
  std::stable_sort(first_new, order_.end(), before);
  std::inplace_merge(order_.begin(), first_new, order_.end(), before);
  if (order_.size() > 2 * present_) {
    for (const auto& entry : order_) {
      if (!entry->present) by_name_.erase(entry->machine.name);
    }
    std::erase_if(order_, [](const auto& entry) { return !entry->present; });
  }
  sorted_ = order_.size();
}

}  // namespace parley::negotiator
