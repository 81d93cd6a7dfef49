#pragma once

#include <cstdint>
#include <limits>

// Places in the tables of one cycle. Slots, submitters and jobs are numbered in a stable order, so
// their ids can break ties.
namespace parley::negotiator {

using SlotId = std::uint32_t;
using SubmitterId = std::uint32_t;
using JobIndex = std::uint32_t;
using ShapeId = std::uint32_t;
// A slot with certain free resources. State n, for each slot n, is the slot as advertised.
using StateId = std::uint32_t;

inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

// Weights closer than this are equal.
inline constexpr double kTolerance = 1e-9;
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace parley::negotiator
