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

// Reads the value of the `environment` command: the above in double quotes, or else NAME=VALUE
// entries between semicolons. Throws Error.
Variables parse_environment_command(std::string_view value);

}  // namespace parley::submit
