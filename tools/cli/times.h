#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Times are Unix seconds.
namespace parley::cli {

std::int64_t wall_clock();

// Unix seconds, or an ISO 8601 date with an optional time and zone; without a zone it is local.
// Empty for anything else, and outside the years 1970 to 9999.
std::optional<std::int64_t> parse_time(std::string_view text);

// Local time: "2027-01-08 09:00:00".
std::string format_time(std::int64_t time);
// The same without the seconds.
std::string format_minute(std::int64_t time);

// "12 ms", "1.5 s", "3m 20s", "2h 05m", "3d 04h".
std::string format_duration(double seconds);

}  // namespace parley::cli
