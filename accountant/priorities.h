#pragma once

#include "accountant/standings.h"
#include "classad/io/read.h"

namespace parley::accountant {

// Overrides the standings with what `condor_userprio -long` printed, in either of its layouts.
// Call it after advance(), so that its figures hold for this cycle. What the file does not state
// stays as it was, and so does what it states oddly, with a warning. The file's own warnings are
// not repeated.
void apply_priorities(Standings& standings, const classad::AdFile& file,
                      const config::Policy& policy, Warnings& warnings);

// Cuts an ad of Name1, Priority1, Name2, ... into one ad a number. Empty for any other ad.
std::vector<classad::Ad> numbered_entries(const classad::Ad& ad);

}  // namespace parley::accountant
