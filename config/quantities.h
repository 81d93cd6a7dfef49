#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Amounts as people write them, with units.
namespace parley::config {

enum class SizeUnit { kilobytes = 1, megabytes = 2 };  // as a power of 1024

// "700", "1.5G", "512 MB" or "2GiB", rounded up to `unit`. Nothing if it is not such a size.
std::optional<std::int64_t> parse_size(std::string_view text, SizeUnit unit);

// "90", "2h", "1h 30m", "1.5 days" or "02:00:00", rounded up to seconds. Nothing if it is not such
// a length of time, or is ambiguous, as are "1:30" and "1h30".
std::optional<std::int64_t> parse_duration(std::string_view text);

}  // namespace parley::config
