#pragma once

#include "config/knob_reader.h"

namespace parley::config {

// Warns of each knob that is set so as to change HTCondor's matches, and that Parley ignores.
void warn_of_unhonoured_knobs(KnobReader& knobs, Warnings& warnings);

}  // namespace parley::config
