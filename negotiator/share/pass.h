#pragma once

#include <cstdint>

namespace parley::negotiator {

// A cycle runs the same loop of turns several times. The pass says what is allowed in each run.
enum class Pass : std::uint8_t {
  critical,     // ahead of all shares; no quota counts
  promises,     // every quota is a cap, so each group gets its own before any is lent
  surplus,      // only the real caps count; booked and held jobs are served under these too
  autoregroup,  // groups with GROUP_AUTOREGROUP share what is left, whatever their caps
  preemption,   // the real caps again, and a claim may be ended by priority
};

}  // namespace parley::negotiator
