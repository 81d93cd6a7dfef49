#pragma once

#include <map>
#include <string>
#include <string_view>

namespace parley::submit {

using Variables = std::map<std::string, std::string>;  // values by name

// Reads a job's Environment attribute: NAME=VALUE words, in which single quotes protect white space
// and a doubled one stands for itself. Of two with one name, the later stands. Throws Error.
Variables parse_environment(std::string_view text);
std::string format_environment(const Variables& variables);

}  // namespace parley::submit
