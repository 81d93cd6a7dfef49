#include "negotiator/match/ranking.h"

#include <algorithm>

#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

Ranking::Ranking(const config::Policy& policy, const SlotStates& states, Shapes& shapes, Memo& memo)
    : states_(states),
      shapes_(shapes),
      memo_(memo),
      pre_job_(memo.formula(policy.pre_job_rank.value, Side::machine, Meaning::rank)),
      post_job_(memo.formula(policy.post_job_rank.value, Side::machine, Meaning::rank)),
      preemption_(memo.formula(policy.preemption_rank.value, Side::machine, Meaning::rank)) {}

std::array<Formula*, kRankLevels> Ranking::formulas(ShapeId shape) {
  if (shape >= job_ranks_.size()) job_ranks_.resize(shape + 1);
  if (job_ranks_[shape] == nullptr) {
    const classad::Expr* rank = shapes_.read(shape, attr().rank);
    job_ranks_[shape] = &memo_.formula(rank ? *rank : classad::Expr(), Side::job, Meaning::rank);
  }
  return {&pre_job_, job_ranks_[shape], &post_job_, &preemption_};
}

Taste Ranking::taste(ShapeId shape, bool claimed) {
  const auto ranks = formulas(shape);
  Taste taste{claimed, 0, ranks[1]->id};
  for (; !taste.settles_order() && !ranks[taste.levels]->is_changing(); ++taste.levels) {
    taste.classes[taste.levels] = ranks[taste.levels]->jobs->class_of(shape);
  }
  return taste;
}

RankKey Ranking::key_of(ShapeId shape, StateId state, bool claimed) {
  return key_of(shape, state, Taste{claimed, claimed ? kRankLevels : kPreemptionLevel});
}

RankKey Ranking::key_of(ShapeId shape, StateId state, const Taste& taste) {
  const auto ranks = formulas(shape);
  RankKey key{{}, states_.slot_of(state), taste.claimed};
  for (std::size_t level = 0; level < taste.levels; ++level) {
    key.ranks[level] = memo_.get(*ranks[level], shape, state);
  }
  return key;
}

void Ranking::sort(std::vector<StateId>& states, ShapeId shape, const Taste& taste) {
  const auto ranks = formulas(shape);
  for (std::size_t level = 0; level < taste.levels; ++level) {
    memo_.prepare(*ranks[level], shape, states);
  }
  std::vector<RankKey> keys;
  keys.reserve(states.size());
  for (const StateId state : states) keys.push_back(key_of(shape, state, taste));
  std::ranges::stable_sort(keys, [](const auto& a, const auto& b) { return is_better(a, b); });
  std::ranges::transform(keys, states.begin(), &RankKey::slot);
}

}  // namespace parley::negotiator
