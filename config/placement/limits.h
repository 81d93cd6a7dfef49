#pragma once

#include <cstddef>
#include <cstdint>

// docs/limits.md states these to users.
namespace parley::config {

inline constexpr std::size_t kMostTerms = 32;  // in one list of spread, affinity or preferences
inline constexpr std::int64_t kMostTermWeight = 100;
inline constexpr std::size_t kMostTaints = 256;  // of a machine; also a job's tolerations
inline constexpr std::size_t kMostCachedImages = 4096;
inline constexpr std::size_t kMostContainers = 64;
inline constexpr std::size_t kMostPreferredMachines = 10'000;
inline constexpr std::int64_t kMostGangSize = 1'000'000;
inline constexpr std::int64_t kMostSeconds = 1'000'000'000'000;  // so that sums cannot overflow

inline constexpr std::size_t kMostClasses = 1000;
inline constexpr std::size_t kMostClassQuotas = 10'000;
inline constexpr std::size_t kMostProfiles = 1000;
inline constexpr std::int64_t kMostRuleWeight = 1000;
inline constexpr std::size_t kMostLocalityLevels = 16;

}  // namespace parley::config
