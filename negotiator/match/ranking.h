#pragma once

#include <array>
#include <vector>

#include "negotiator/match/memo.h"

namespace parley::negotiator {

// NEGOTIATOR_PRE_JOB_RANK, the job's Rank, NEGOTIATOR_POST_JOB_RANK and PREEMPTION_RANK.
inline constexpr std::size_t kRankLevels = 4;
inline constexpr std::size_t kPreemptionLevel = 3;

// What a job sorts slots by; is_better() gives the order.
struct RankKey {
  std::array<double, kRankLevels> ranks{};
  SlotId slot = kNone;
  bool claimed = false;
};

inline bool is_better(const RankKey& a, const RankKey& b) {
  for (std::size_t level = 0; level < kPreemptionLevel; ++level) {
    if (a.ranks[level] != b.ranks[level]) return a.ranks[level] > b.ranks[level];
  }
  if (a.claimed != b.claimed) return b.claimed;
  if (a.ranks.back() != b.ranks.back()) return a.ranks.back() > b.ranks.back();
  return a.slot < b.slot;
}

// Shapes with equal tastes put all slots in the same order, as far as the first `levels` ranks go.
// The next rank, if there is one, changes during the cycle.
struct Taste {
  bool claimed = false;
  std::size_t levels = 0;
  std::uint32_t job_rank = 0;
  std::array<ClassId, kRankLevels> classes{};

  auto operator<=>(const Taste&) const = default;
  bool settles_order() const { return levels == (claimed ? kRankLevels : kPreemptionLevel); }
};

// Evaluates the four ranks for a shape.
class Ranking {
 public:
  Ranking(const config::Policy& policy, const SlotStates& states, Shapes& shapes, Memo& memo);

  // It may change once more slots have been ranked.
  Taste taste(ShapeId shape, bool claimed);

  RankKey key_of(ShapeId shape, StateId state, bool claimed);
  // Only by the ranks that the taste covers.
  RankKey key_of(ShapeId shape, StateId state, const Taste& taste);
  // Takes only slots as advertised.
  void sort(std::vector<StateId>& states, ShapeId shape, const Taste& taste);

  double preemption_rank(ShapeId shape, SlotId slot) { return memo_.get(preemption_, shape, slot); }

 private:
  std::array<Formula*, kRankLevels> formulas(ShapeId shape);

  const SlotStates& states_;
  Shapes& shapes_;
  Memo& memo_;
  Formula& pre_job_;
  Formula& post_job_;
  Formula& preemption_;
  std::vector<Formula*> job_ranks_;
};

}  // namespace parley::negotiator
