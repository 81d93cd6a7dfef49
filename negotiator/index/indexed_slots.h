#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/pool/read_slots.h"
#include "negotiator/sleep/sleepers.h"

namespace parley::negotiator {

// An index's machines, each read once for every change.
// A removed slot keeps its entry for a while. The names of dynamic slots come back, and then need
// no new place in the order.
class IndexedSlots {
 public:
  explicit IndexedSlots(Sleepers& sleepers) : sleepers_(sleepers) {}

  void put(Machine machine);

  void remove(std::string_view name);

  void forget_readings();

  // Those in the pool, in their stable order.
  std::span<const SlotFacts* const> read(const Reading& reading);

  const NameSet& names() const { return names_; }

 private:
  struct Entry {
    Machine machine;
    bool present = false;
    bool unread = false;
    SlotFacts facts{.in_pool = false};
  };
  using Entries = std::vector<Entry*>;

  void mark_unread(Entry& entry);

  void read_entries(const Entries& entries, const Reading& reading);

  // Puts new entries in their places, and drops the removed once they are the most.
  void tidy_order();

  Sleepers& sleepers_;
  std::vector<std::unique_ptr<Entry>> order_;
  std::size_t sorted_ = 0;  // how many at the front of order_
  std::size_t present_ = 0;
  boost::unordered_flat_map<std::string_view, Entry*> by_name_;  // A key views its entry's name.
  Entries unread_;
  Entries timed_;                          // read again whenever the time has moved
  std::vector<const SlotFacts*> in_pool_;  // empty when out of date
  NameSet names_;
  std::int64_t read_at_ = 0;
};

}  // namespace parley::negotiator
