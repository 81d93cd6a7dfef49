#include "negotiator/reservations/agents.h"

#include <cmath>
#include <map>
#include <queue>
#include <tuple>

#include <fmt/core.h>

namespace parley::reservations {
namespace {

void check_block_count(std::size_t blocks, const StageTask& task) {
  if (blocks <= kMostBlocks) return;
  throw Denial(Limit::size,
               fmt::format("stage {} would start at over {} different times; give it a larger gang",
                           task.index + 1, kMostBlocks));
}

// The stage's own blocks that have not ended. They are of one length, so they end in order.
struct OwnBlocks {
  std::size_t first = 0;
  std::int64_t containers = 0;

  void pass(std::span<const Block> blocks, std::int64_t time) {
    for (; first < blocks.size() && blocks[first].span.end <= time; ++first) {
      containers -= blocks[first].count;
    }
  }
};

struct Tightest {
  std::int64_t pieces = kNever;
  std::int64_t until = 0;  // the end of the last run that has so few
};

Tightest tightest_in(Interval span, const CountCurve& room, std::span<const Block> blocks,
                     OwnBlocks own, std::int64_t gang) {
  Tightest tightest;
  room.for_each_run(span, [&](Interval run, std::int64_t containers) {
    while (run.start < run.end) {
      own.pass(blocks, run.start);
      const std::int64_t own_end = own.first < blocks.size() ? blocks[own.first].span.end : kNever;
      run.start = std::min(run.end, own_end);
      const std::int64_t pieces = (containers - own.containers) / gang;
      if (pieces <= tightest.pieces) tightest = {pieces, run.start};
    }
  });
  return tightest;
}

// Neighbouring tiles that are alike, so that a long window costs no more than its curves.
struct Tiles {
  double cost = 0;
  std::int64_t start = 0;
  std::int64_t count = 1;
  std::int64_t room = 0;  // in pieces, of each

  bool operator>(const Tiles& other) const {
    return std::tie(cost, start) > std::tie(other.cost, other.start);
  }
};

class TileCosts {
 public:
  TileCosts(const ResourceCurve& load, const Resources& capacity) : load_(load) {
    for (const Resource resource : kResources) {
      const auto units = static_cast<double>(capacity[resource]);
      share_of_unit_[resource] = units > 0 ? 1 / units : 0;
    }
  }

  double of(Interval tile, const Resources& own) const {
    double cost = 0;
    load_.for_each_run(tile, [&](Interval run, const Resources& load) {
      cost += static_cast<double>(run.length()) * dominant_share(load + own);
    });
    // Equal costs must tie, in whatever order their terms were added.
    return std::round(cost * 0x1p24);
  }

 private:
  double dominant_share(const Resources& load) const {
    double share = 0;
    for (const Resource resource : kResources) {
      share = std::max(share, static_cast<double>(load[resource]) * share_of_unit_[resource]);
    }
    return share;
  }

  const ResourceCurve& load_;
  std::array<double, kResources.size()> share_of_unit_{};
};

std::vector<Tiles> tiles_with_room(const StageTask& task, const CountCurve& room,
                                   const ResourceCurve& load, const TileCosts& costs) {
  const std::int64_t duration = task.stage.duration;
  std::vector<Tiles> all;
  for (std::int64_t start = task.window.start; start + duration <= task.window.end;) {
    const Interval tile{start, start + duration};
    const std::int64_t alike_until =
        std::min({room.next_change(start), load.next_change(start), task.window.end});
    const std::int64_t count = std::max<std::int64_t>(1, (alike_until - start) / duration);
    const std::int64_t pieces = tightest_in(tile, room, {}, {}, task.stage.gang).pieces;
    if (pieces > 0) all.push_back({costs.of(tile, {}), start, count, pieces});
    start += count * duration;
  }
  return all;
}

}  // namespace

std::vector<Block> place_greedily(const StageTask& task, const CountCurve& room) {
  const Stage& stage = task.stage;
  std::vector<Block> blocks;
  OwnBlocks own;
  std::int64_t left = stage.pieces();
  for (std::int64_t start = task.window.start; start <= task.window.end - stage.duration;) {
    const Interval span{start, start + stage.duration};
    own.pass(blocks, start);
    Tightest tightest = tightest_in(span, room, blocks, own, stage.gang);
    if (const std::int64_t pieces = std::min(tightest.pieces, left); pieces > 0) {
      blocks.push_back({span, pieces * stage.gang, task.index});
      check_block_count(blocks.size(), task);
      own.containers += pieces * stage.gang;
      left -= pieces;
      if (left == 0) return blocks;
    } else if (room.at(tightest.until) < stage.gang) {
      tightest.until = std::min(room.next_change(tightest.until), task.window.end);
    }
    start = round_up(tightest.until, task.step);
  }
  return {};
}

std::vector<Block> place_in_tiles(const StageTask& task, const CountCurve& room,
                                  const ResourceCurve& load, const Resources& capacity,
                                  std::int64_t smoothness) {
  const Stage& stage = task.stage;
  const std::int64_t tile_count = task.window.length() / stage.duration;
  if (tile_count <= 0) return {};
  const std::int64_t batch = std::max<std::int64_t>(1, stage.pieces() / tile_count / smoothness);

  const TileCosts costs(load, capacity);
  std::priority_queue cheapest(std::greater<>(), tiles_with_room(task, room, load, costs));
  std::map<std::int64_t, std::int64_t> placed;  // containers, by start
  for (std::int64_t left = stage.pieces(); left > 0;) {
    if (cheapest.empty()) return {};
    const Tiles tiles = cheapest.top();
    cheapest.pop();
    const Interval tile{tiles.start, tiles.start + stage.duration};
    if (tiles.count > 1) cheapest.push({tiles.cost, tile.end, tiles.count - 1, tiles.room});

    const std::int64_t pieces = std::min({batch, left, tiles.room});
    const std::int64_t containers = placed[tile.start] += pieces * stage.gang;
    check_block_count(placed.size(), task);
    left -= pieces;
    if (pieces == tiles.room) continue;
    cheapest.push(
        {costs.of(tile, stage.container * containers), tile.start, 1, tiles.room - pieces});
  }

  std::vector<Block> blocks;
  blocks.reserve(placed.size());
  for (const auto& [start, containers] : placed) {
    blocks.push_back({{start, start + stage.duration}, containers, task.index});
  }
  return blocks;
}

}  // namespace parley::reservations
