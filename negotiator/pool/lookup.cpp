#include "negotiator/pool/lookup.h"

#include <algorithm>
#include <functional>

namespace parley::negotiator {

SlotId slot_named(const Pool& pool, std::string_view name) {
  const auto slot = std::ranges::partition_point(
      pool.slots,
      [key = SlotKey(name)](const Slot& each) { return SlotKey(each.machine->name) < key; });
  const bool found = slot != pool.slots.end() && slot->machine->name == name;
  return found ? static_cast<SlotId>(slot - pool.slots.begin()) : kNone;
}

SubmitterId submitter_named(const Pool& pool, std::string_view name) {
  const auto one = std::ranges::lower_bound(pool.submitters, name, std::less(), &Submitter::name);
  const bool found = one != pool.submitters.end() && one->name == name;
  return found ? static_cast<SubmitterId>(one - pool.submitters.begin()) : kNone;
}

}  // namespace parley::negotiator
