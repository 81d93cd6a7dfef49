#pragma once

#include <string_view>

#include "config/macro/table.h"

namespace parley::config {

// Whether "CATEGORY" or "CATEGORY:TEMPLATE" is one of HTCondor's.
bool is_template(std::string_view name);

// Follows "use CATEGORY : TEMPLATE, TEMPLATE(ARGUMENTS) ...". Only what a template means for
// negotiation is assigned. Throws Error for a name that HTCondor does not know.
void use_templates(std::string_view category, std::string_view templates, const Location& where,
                   MacroTable& macros);

}  // namespace parley::config
