#include "accountant/calendar.h"

#include <ctime>
#include <limits>

namespace parley::accountant {
namespace {

std::tm local_parts(std::time_t time) {
  std::tm parts{};
  localtime_r(&time, &parts);
  return parts;
}

// The first second on the way from `inside` to `outside` for which `key` has another value.
std::int64_t first_change(std::int64_t inside, std::int64_t outside, const auto& key) {
  const auto held = key(inside);
  while (inside + 1 < outside || outside + 1 < inside) {
    const std::int64_t middle = inside + (outside - inside) / 2;
    (key(middle) == held ? inside : outside) = middle;
  }
  return outside;
}

// This searches, since where clocks change at midnight a day may have no 00:00, or two.
Period period_sharing(std::int64_t time, std::int64_t reach, const auto& key) {
  return {first_change(time, time - reach, key) + 1, first_change(time, time + reach, key)};
}

}  // namespace

Period period_around(std::int64_t time, TimeUnit unit) {
  constexpr std::int64_t kDay = 86'400;
  const std::tm parts = local_parts(time);
  const std::int64_t minute = time - parts.tm_sec;
  const std::int64_t hour = minute - parts.tm_min * 60;
  switch (unit) {
    case TimeUnit::minute:
      return {minute, minute + 60};
    case TimeUnit::hour:
      return {hour, hour + 3600};
    case TimeUnit::day:
      return period_sharing(time, 3 * kDay, [](auto at) { return local_parts(at).tm_mday; });
    case TimeUnit::month:
      return period_sharing(time, 33 * kDay, [](auto at) { return local_parts(at).tm_mon; });
    case TimeUnit::era:
      break;
  }
  return {std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()};
}

}  // namespace parley::accountant
