#pragma once

#include "negotiator/cycle/job_queues.h"

namespace parley::negotiator {

// Changes the slots, usage, limits and placement as the match does.
void apply_match(Matching& matching, const Choice& choice);

// Undoes the last match of a trial, but for the slots, which the trial's end restores.
void take_back_match(Matching& matching, const Choice& choice);

}  // namespace parley::negotiator
