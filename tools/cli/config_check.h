#pragma once

#include "tools/cli/command.h"

namespace parley::cli {

// Adds `check` under `parley config`.
void add_config_check_command(Command& config);

}  // namespace parley::cli
