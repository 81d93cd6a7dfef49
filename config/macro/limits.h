#pragma once

#include <cstddef>

// docs/limits.md states these to users.
namespace parley::config {

inline constexpr std::size_t kMegabyte = std::size_t{1} << 20;

inline constexpr std::size_t kMostInputBytes = 32 * kMegabyte;  // all files together
inline constexpr std::size_t kMostFiles = 10'000;
inline constexpr std::size_t kMostIncludeDepth = 20;
inline constexpr std::size_t kMostConditionDepth = 64;
inline constexpr std::size_t kMostReferenceDepth = 200;
inline constexpr std::size_t kMostValueBytes = 8 * kMegabyte;

// A unit of work is about one byte read or copied.
inline constexpr std::size_t kMostWorkPerValue = 64 * kMegabyte;
inline constexpr std::size_t kMostWork = 256 * kMegabyte;
inline constexpr std::size_t kWorkPerReference = 64;
inline constexpr std::size_t kWorkPerExpression = 2048;
inline constexpr std::size_t kWorkPerExpressionByte = 64;

}  // namespace parley::config
