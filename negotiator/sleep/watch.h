#pragma once

#include <optional>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/sleep/lull.h"

namespace parley::negotiator {

// The most helpful thing that has happened to the machines between two cycles.
enum class PoolEvent : std::uint8_t {
  none,
  room_moved,  // taken, or freed but too little for any sleeper
  room_freed,
  machine_changed,  // added, enlarged, cut in another way, or changed in a watched attribute
};

// Compares each cycle's hosts with those of the cycle before. It knows a machine by its address.
class Watch {
 public:
  explicit Watch(const Pool& pool);

  // Looks out, from now on, for what could help these sleepers too.
  void add(const Lull& lull);

  void note_replaced(const Machine& machine, classad::Ad&& before);
  void note_removed(const Machine& machine) { hosts_.erase(&machine); }

  PoolEvent catch_up(const Pool& pool);

 private:
  struct Host {
    bool free = false;
    std::uint32_t carver = kNone;  // These three are for a partitionable slot.
    Amounts whole;
    Amounts room;
  };

  static Host describe(const Pool& pool, SlotId slot);
  void remember(const Pool& pool);
  PoolEvent event_at(const Pool& pool, SlotId slot) const;
  bool reads_differently(const Pool& pool, SlotId slot) const;

  NameSet names_;
  std::optional<Amounts> least_piece_;
  boost::unordered_flat_map<const Machine*, Host> hosts_;
  boost::unordered_flat_map<const Machine*, classad::Ad> earlier_ads_;
  std::vector<Carver> carvers_;
  std::vector<classad::Name> resources_;
  std::size_t names_defined_ = 0;  // No read is noted of a name that no machine has.
};

}  // namespace parley::negotiator
