#pragma once

#include <span>

#include "negotiator/pool/job_table.h"
#include "negotiator/pool/read_slots.h"

namespace parley::negotiator {

// Relates the slots, which are in their stable order, to each other and to the submitters.
Pool assemble_pool(std::span<const SlotFacts* const> slots, const NameSet& machine_names,
                   const JobTable& jobs, const Reading& reading);

Pool read_pool(const Snapshot& snapshot, const Reading& reading);

}  // namespace parley::negotiator
