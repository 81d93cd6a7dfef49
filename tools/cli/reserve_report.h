#pragma once

#include <string_view>

// Tables for people, from the JSON of collector/plan_reports.h.
namespace parley::cli {

// `verb` is what was done to it, such as "Booked".
void print_reservation(std::string_view verb, std::string_view json);
void print_removal(std::string_view json);
void print_reservations(std::string_view json);

}  // namespace parley::cli
