#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "negotiator/commitments.h"
#include "negotiator/reservations/curve.h"

namespace parley::reservations {

enum Resource : std::size_t { kCpus, kMemory, kDisk, kGpus };
inline constexpr std::array kResources{kCpus, kMemory, kDisk, kGpus};

inline constexpr std::int64_t kMostUnitsInPool = 100'000'000'000'000'000;  // More are not counted.

// Whole units, so that what is added can be taken away exactly: thousandths of a core and of a GPU,
// MB of memory and KB of disk.
struct Resources {
  std::array<std::int64_t, kResources.size()> units{};

  // From figures as ads have them.
  static Resources at_least(const negotiator::Container& amounts);
  static Resources at_most(const negotiator::Container& amounts);
  negotiator::Container amounts() const;
  double amount(Resource resource) const;

  std::int64_t operator[](Resource resource) const { return units[resource]; }
  auto operator<=>(const Resources&) const = default;

  template <typename Function>
  Resources zip(const Resources& other, Function function) const {
    return {{function(units[0], other.units[0]), function(units[1], other.units[1]),
             function(units[2], other.units[2]), function(units[3], other.units[3])}};
  }
  friend Resources operator+(const Resources& a, const Resources& b) {
    return a.zip(b, std::plus<>());
  }
  friend Resources operator-(const Resources& a, const Resources& b) {
    return a.zip(b, std::minus<>());
  }
  friend Resources operator*(const Resources& a, std::int64_t times) {
    return a.zip({{times, times, times, times}}, std::multiplies<>());
  }
  friend Resources min(const Resources& a, const Resources& b) {
    return a.zip(b, [](std::int64_t x, std::int64_t y) { return std::min(x, y); });
  }
  friend Resources max(const Resources& a, const Resources& b) {
    return a.zip(b, [](std::int64_t x, std::int64_t y) { return std::max(x, y); });
  }
};

using ResourceCurve = Curve<Resources>;
using CountCurve = Curve<std::int64_t>;

// How many of `size`, which is not zero, fit in `room`.
inline std::int64_t how_many_fit(const Resources& room, const Resources& size) {
  std::int64_t count = kNever;
  for (const Resource resource : kResources) {
    if (size[resource] > 0) count = std::min(count, room[resource] / size[resource]);
  }
  return std::max<std::int64_t>(count, 0);
}

// Rounded down.
Resources share_of(const Resources& whole, double fraction);
// The first resource of which `need` has more than `room`.
std::optional<Resource> lacking(const Resources& room, const Resources& need);
// The resource that allows the fewest of `size` in `room`.
Resource scarcest(const Resources& room, const Resources& size);

// "cpus", "memory", "disk" or "gpus".
std::string_view name_of(Resource resource);
// "8 cores", "512 MB of memory".
std::string in_words(const Resources& resources, Resource resource);
// All that are not zero.
std::string in_words(const Resources& resources);

}  // namespace parley::reservations
