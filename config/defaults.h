#pragma once

#include "config/macro/table.h"

namespace parley::config {

// HTCondor's defaults for the negotiator's knobs, and its predefined macros that say nothing of
// the host. UID_DOMAIN has none, so that a plan does not depend on where it is computed.
void set_defaults(MacroTable& macros);

}  // namespace parley::config
