#pragma once

#include <string_view>

namespace parley::cli {

// A comparison with another negotiator, from its JSON, for people.
void print_comparison(std::string_view json);

}  // namespace parley::cli
