#pragma once

#include <string_view>

#include "config/macro/table.h"

namespace parley::config {

// Sets what a template of SECURITY or ROLE says of who may talk to a negotiator, and how. Most
// pools have their whole security policy from one. Any other name does nothing.
void apply_security_template(std::string_view name, std::string_view arguments,
                             const Location& where, MacroTable& macros);

}  // namespace parley::config
