#pragma once

#include <string>
#include <string_view>

// Numbers as messages and reports write them.
namespace parley {

// Without trailing zeros: "70", "33.33".
std::string two_decimals(double figure);

// "1 job", "2 jobs". `plural` is for a noun that takes more than an s.
std::string count_of(std::size_t count, std::string_view noun, std::string_view plural = {});

// "1 core", "2.5 cores".
std::string quantity_of(double amount, std::string_view noun);

}  // namespace parley
