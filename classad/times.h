#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "classad/value.h"

// The calendar and the text of absTime() and relTime() values.
namespace parley::classad {

// That moment in this process's time zone.
AbsoluteTime in_local_zone(std::int64_t seconds);

// The date and the time of day, in the time's own zone. Nothing for a year beyond an int.
std::optional<std::tm> calendar_of(AbsoluteTime time);

struct SplitDuration {
  bool negative = false;
  std::int64_t days = 0;
  int hours = 0;
  int minutes = 0;
  double seconds = 0;
};
SplitDuration split_duration(double seconds);

// "2003-01-25T09:00:00-06:00". Reading takes any separators, and later parts may be missing.
std::string format_absolute_time(AbsoluteTime time);
std::optional<AbsoluteTime> parse_absolute_time(std::string_view text);

// "[[[days+]hh:]mm:]ss". Reading also takes "1d 2h 3m 4s".
std::string format_relative_time(double seconds);
std::optional<double> parse_relative_time(std::string_view text);

}  // namespace parley::classad
