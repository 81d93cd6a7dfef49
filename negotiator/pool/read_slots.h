#pragma once

#include <span>
#include <string>
#include <vector>

#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/pool.h"

namespace parley::negotiator {

enum class SlotKind : std::uint8_t { fixed, partitionable, dynamic };

// What one machine ad says, before it is related to any other.
struct SlotFacts {
  const Machine* machine = nullptr;
  SlotKind kind = SlotKind::fixed;
  Availability availability = Availability::free;
  bool in_pool = true;
  bool in_pool_size = true;
  bool odd_weight = false;
  bool has_requirements = true;
  std::optional<classad::Name> circular;
  double weight = 0;
  double slot_number = 0;
  classad::Value host;
  classad::Value holder;
  classad::Value concurrency_limits;
};

// The slots that are in the pool, by host and then name. Adds the names that they define.
std::vector<SlotFacts> read_slots(std::span<const Machine> machines, const Reading& reading,
                                  std::vector<classad::Name>& names);

// How long the job in a claimed slot has run.
double run_seconds(AdCursor& slot, std::int64_t now);

// The part of a slot's name after its first '@'.
inline std::string_view startd_of(std::string_view slot_name) {
  return slot_name.substr(slot_name.find('@') + 1);
}

}  // namespace parley::negotiator
