#pragma once

#include "config/check/reading.h"

namespace parley::config {

// Finds knobs that have no effect: misspelt, needless, hidden, or for a group that there is not.
// `listed` are the names in GROUP_NAMES.
void check_knob_names(const MacroTable& macros, const Reading& reading,
                      const Vocabulary& vocabulary, const KnobNames& listed, Findings& findings);

// Finds $(NAME) where nothing defines NAME, in the knobs that the pool uses.
void check_references(const MacroTable& macros, const Reading& reading, Findings& findings);

}  // namespace parley::config
