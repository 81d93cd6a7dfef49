#pragma once

#include <vector>

#include "negotiator/reservations/reservation.h"

// The two ways to place one stage. Both work early; see Room for late.
namespace parley::reservations {

inline constexpr std::size_t kMostBlocks = 100'000;  // of one stage

struct StageTask {
  std::size_t index = 0;
  Stage stage;  // with its duration in whole steps
  Interval window;
  std::int64_t step = 1;
};

// `room` is in containers. Both give blocks by start, or none if a piece is left over, and throw a
// Denial for more than kMostBlocks.

// As many pieces as fit at each start, from the first.
std::vector<Block> place_greedily(const StageTask& task, const CountCurve& room);

// Batches of pieces in whichever tile is cheapest by its dominant resource.
std::vector<Block> place_in_tiles(const StageTask& task, const CountCurve& room,
                                  const ResourceCurve& load, const Resources& capacity,
                                  std::int64_t smoothness);

}  // namespace parley::reservations
