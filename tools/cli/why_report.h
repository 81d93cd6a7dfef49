#pragma once

#include <string_view>

namespace parley::cli {

// Prints for people the JSON of negotiator::why::answer, from a snapshot or from a server.
void print_answer(std::string_view json);

}  // namespace parley::cli
