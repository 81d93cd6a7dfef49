#pragma once

#include <string>
#include <string_view>

namespace parley::config {

class Expander;

// "INT", "SUBSTR", "Fnx" and their kin. Case matters, but for the letters after F.
bool is_function(std::string_view name);

// The text of $name(arguments), for a name that is_function.
std::string call_function(std::string_view name, std::string_view arguments, Expander& expander);

}  // namespace parley::config
