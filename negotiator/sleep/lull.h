#pragma once

#include <vector>

#include "accountant/standings.h"
#include "negotiator/pool/pool.h"

namespace parley::negotiator {

// The jobs that may sleep, and what to watch for on their behalf.
struct Lull {
  std::vector<std::pair<JobIndex, Sleep>> sleepers;
  std::vector<classad::Name> names_read;  // of machines
  std::optional<Amounts> least_piece;     // of those who sleep for room
  std::size_t shapes = 0;                 // how many were examined
};

// Lowers each amount to that of the piece.
void keep_least(std::optional<Amounts>& least, const Amounts& piece);

// Finds out which of the pool's waking jobs may sleep. Only the two Requirements and the size of
// the piece count. Caps, shares and placement can add to such a refusal but never lift it, so no
// change in them, in the running jobs or in the commitments needs to wake anybody.
Lull lull(const Pool& pool, const accountant::Standings& standings, const Reading& reading);

// False only if no rule, priority classes aside, can evict any claim for any job.
bool may_see_evictions(const Pool& pool, const config::Policy& policy);

}  // namespace parley::negotiator
