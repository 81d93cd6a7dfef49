#pragma once

#include <cstdint>

namespace parley::accountant {

// `era` is all of time.
enum class TimeUnit { minute, hour, day, month, era };

// Unix seconds, from `since` up to `until`.
struct Period {
  std::int64_t since = 0;
  std::int64_t until = 0;

  std::int64_t seconds() const { return until - since; }
  bool operator==(const Period&) const = default;
};

// The minute, hour, day or month of the local time zone that holds `time`.
Period period_around(std::int64_t time, TimeUnit unit);

}  // namespace parley::accountant
