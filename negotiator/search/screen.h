#pragma once

#include <functional>
#include <span>

#include "negotiator/match/matching.h"

namespace parley::negotiator {

enum class Passage : std::uint8_t { open, not_now, never };

// Narrows one search to the hosts that placement allows and is asking about.
struct Screen {
  const Rulebook* rules = nullptr;
  std::function<bool(SlotId)> wanted;  // all, if empty
  std::span<const SlotId> few;         // if not empty, these are all that might be wanted

  bool skipped = false;  // a host that might serve later in the cycle was passed over

  bool wants(SlotId host) const { return !wanted || wanted(host); }

  // For the host's free room.
  Passage look_at(SlotId host) {
    if (wants(host)) {
      const std::optional<Ruling> ruling = rules != nullptr ? rules->check({host}) : std::nullopt;
      if (!ruling) return Passage::open;
      if (ruling->is_final()) return Passage::never;
    }
    skipped = true;
    return Passage::not_now;
  }
};

}  // namespace parley::negotiator
