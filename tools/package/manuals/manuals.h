#pragma once

#include <string>

#include "tools/cli/command_help.h"

namespace parley::package {

// "parley-config-get".
std::string page_name(const cli::CommandHelp& command);
// In roff, for section 1.
std::string man_page(const cli::CommandHelp& command);

std::string bash_completion(const cli::CommandHelp& parley);
std::string zsh_completion(const cli::CommandHelp& parley);

}  // namespace parley::package
