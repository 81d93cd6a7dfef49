#pragma once

#include <string>
#include <string_view>

#include "config/macro/host.h"

namespace parley::config {

// The letters of $F, in any case and order:
//   p folder    d last folder (dd: the last two)    n name    x extension
//   b without the last '/' or the extension's dot   f as a full path
//   u with '/'  w with '\'    q in double quotes    qa in single quotes
bool are_file_part_letters(std::string_view letters);
std::string file_parts(std::string_view path, std::string_view letters, const Host& host);

}  // namespace parley::config
