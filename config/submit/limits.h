#pragma once

#include "config/macro/limits.h"

// docs/limits.md states these to users. Those of the macro language hold too.
namespace parley::submit {

inline constexpr std::size_t kMostItems = 5'000'000;  // of one queue statement, before its slice
inline constexpr std::size_t kMostItemBytes = 256 * config::kMegabyte;  // all item files together
inline constexpr std::size_t kMostNames = 20'000;  // of macros, commands and attributes
inline constexpr std::size_t kMostQueueVariables = 1000;
inline constexpr std::size_t kMostJobBytes = 1024 * config::kMegabyte;  // all jobs together
inline constexpr std::size_t kBytesPerAttribute = 32;
// Each job adds this to the macro language's bound on work.
inline constexpr std::size_t kWorkPerJob = 32 * 1024;

}  // namespace parley::submit
