#pragma once

#include <span>
#include <vector>

#include "negotiator/snapshot.h"

namespace parley::simulator {

// The snapshot's machines with no job on them, in their stable order. Dynamic slots are folded back
// into their parents; one whose parent is missing stays, and counts as static.
std::vector<negotiator::Machine> empty_machines(std::span<const negotiator::Machine> slots);

}  // namespace parley::simulator
