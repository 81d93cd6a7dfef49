#include "negotiator/reservations/search.h"

#include <numeric>
#include <set>
#include <utility>

#include "negotiator/reservations/average.h"

namespace parley::reservations {
namespace {

using config::Agent;

// Retries stop once they may have walked about this many keys. The greedy agent knows how far to
// move, so it seldom comes near. The aligned one spreads its tries evenly over the window.
constexpr std::int64_t kGreedyRetryWork = 50'000'000;
constexpr std::int64_t kAlignedRetryWork = 100'000;

// The first block that starts after all before it have ended.
std::size_t first_after_gap(std::span<const Block> blocks) {
  std::int64_t covered = blocks.front().span.start;
  std::size_t index = 0;
  for (; index < blocks.size() && blocks[index].span.start <= covered; ++index) {
    covered = std::max(covered, blocks[index].span.end);
  }
  return index;
}

}  // namespace

Search::Search(const Site& site, const Reservation& wanted, Interval window,
               config::Direction direction)
    : site_(site),
      wanted_(wanted),
      late_(direction == config::Direction::late),
      window_(late_ ? window.mirrored() : window),
      stages_(wanted.definition.stages),
      room_(site, wanted, window, late_) {
  for (Stage& stage : stages_) stage.duration = round_up(stage.duration, site.rules.step);
}

Proposal Search::run(Agent agent) {
  if (agent == Agent::try_many) {
    Proposal aligned = run(Agent::aligned);
    return aligned.found() ? std::move(aligned) : run(Agent::greedy);
  }
  if (wanted_.definition.mode != Mode::any) return with_retries(agent, stages_in_order());
  Proposal proposal;
  for (const std::size_t stage : stages_in_order()) {
    proposal = with_retries(agent, {stage});
    if (proposal.found()) break;
  }
  return proposal;
}

Proposal Search::blame(const Proposal& failed) {
  const bool alone = wanted_.definition.mode == Mode::any;
  const Stages stages = alone ? Stages{failed.stage} : stages_in_order();
  Resources peak;
  for (const auto& key : room_.load().keys()) peak = max(peak, key.value);
  for (const Limit limit : {Limit::capacity, Limit::machines, Limit::instant}) {
    const Proposal tried = attempt(Agent::greedy, stages, window_.start, limit);
    if (tried.found()) continue;
    const Resources room = limit == Limit::capacity ? site_.capacity - peak : site_.capacity;
    return {{}, limit, tried.stage, scarcest(room, stages_[tried.stage].container)};
  }
  return {{}, Limit::tiles, failed.stage};
}

Search::Stages Search::stages_in_order() const {
  Stages stages(stages_.size());
  std::iota(stages.begin(), stages.end(), 0);
  if (late_) std::ranges::reverse(stages);
  return stages;
}

// A proposal with a gap, or above the average limit, is made again from a later start.
Proposal Search::with_retries(Agent agent, const Stages& stages) {
  const std::int64_t step = site_.rules.step;
  const bool greedy = agent == Agent::greedy;
  std::int64_t work = std::ssize(room_.load().keys());
  for (const std::size_t stage : stages) work += stages_[stage].pieces();
  const std::int64_t tries = greedy ? std::clamp<std::int64_t>(kGreedyRetryWork / work, 64, 100'000)
                                    : std::clamp<std::int64_t>(kAlignedRetryWork / work, 8, 1024);
  const std::int64_t stride = greedy ? step : round_up(window_.length() / tries + 1, step);

  std::optional<Proposal> refused;
  std::int64_t from = window_.start;
  for (std::int64_t tried = 0; tried < tries && from < window_.end; ++tried) {
    Proposal proposal = attempt(agent, stages, from);
    if (!proposal.found()) {
      // A later start leaves a greedy agent no more room, but gives an aligned one other tiles.
      if (greedy || !refused) return refused.value_or(proposal);
      from += stride;
      continue;
    }
    const std::int64_t start = greedy ? proposal.blocks.front().span.start : from;
    const std::int64_t move = judge(proposal, agent);
    if (proposal.found()) return proposal;
    refused = std::move(proposal);
    from = round_up(start + std::max(move, stride), step);
  }
  return refused.value_or(Proposal());
}

// Puts a proposal that passes into real time. Otherwise takes its blocks away, notes the cause, and
// returns how far to move.
std::int64_t Search::judge(Proposal& proposal, Agent agent) {
  std::vector<Block> blocks = std::exchange(proposal.blocks, {});
  const std::size_t gap = first_after_gap(blocks);
  if (wanted_.definition.mode == Mode::order_no_gap && gap < blocks.size()) {
    proposal = {{}, Limit::gaps, blocks[gap].stage};
    if (agent != Agent::greedy) return 0;
    return move_to_close_gap(std::span(blocks).first(gap), blocks[gap].span.start);
  }
  Reservation proposed = wanted_;
  proposed.blocks = in_real_time(std::move(blocks));
  if (const std::optional<Excess> excess = check_average(site_, proposed)) {
    proposal = {{}, Limit::average, proposed.blocks.front().stage, excess->resource};
    return late_ ? excess->seconds_earlier : excess->seconds_later;
  }
  proposal.blocks = std::move(proposed.blocks);
  return 0;
}

Proposal Search::attempt(Agent agent, const Stages& stages, std::int64_t from, Limit narrowest) {
  const bool ordered = is_ordered(wanted_.definition.mode);
  std::vector<Block> blocks;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    StageTask task{stages[i], stages_[stages[i]], {from, window_.end}, site_.rules.step};
    if (ordered && agent == Agent::aligned) {
      task.window.end = from + share_of_time(std::span(stages).subspan(i), task.window.length());
    }
    const std::vector<Block> placed =
        place(agent, task, ordered ? std::span<const Block>() : blocks, narrowest);
    if (placed.empty()) return {.stage = stages[i]};
    blocks.insert(blocks.end(), placed.begin(), placed.end());
    if (ordered) from = placed.back().span.end;
  }
  std::ranges::stable_sort(blocks, {}, [](const Block& block) { return block.span.start; });
  return {std::move(blocks)};
}

std::vector<Block> Search::place(Agent agent, const StageTask& task, std::span<const Block> own,
                                 Limit narrowest) {
  const auto place_in = [&](const CountCurve& room) {
    if (agent == Agent::greedy) return place_greedily(task, room);
    const auto tile = [&](const ResourceCurve& load) {
      return place_in_tiles(task, room, load, site_.capacity, site_.rules.smoothness);
    };
    return own.empty() ? tile(room_.load()) : tile(room_.load_with(own));
  };
  if (!own.empty() || narrowest != Limit::instant) {
    return place_in(room_.containers(task.index, own, narrowest));
  }
  if (!free_.contains(task.index)) free_[task.index] = room_.containers(task.index, {});
  return place_in(free_[task.index]);
}

// The length of the first unplaced stage's window: its duration, and its share of the slack.
std::int64_t Search::share_of_time(std::span<const std::size_t> unplaced,
                                   std::int64_t remaining) const {
  __extension__ using Wide = __int128;
  const auto books_memory = [&](std::size_t stage) {
    return stages_[stage].container[kMemory] > 0;
  };
  const Resource measure = std::ranges::any_of(unplaced, books_memory) ? kMemory : kCpus;
  const auto weight = [&](const Stage& stage) {
    return Wide{stage.duration} * stage.container[measure] * stage.count;
  };
  std::int64_t slack = remaining;
  Wide weights = 0;
  for (const std::size_t stage : unplaced) {
    slack -= stages_[stage].duration;
    weights += weight(stages_[stage]);
  }
  if (slack < 0) return 0;
  const Stage& stage = stages_[unplaced.front()];
  const auto share = static_cast<std::int64_t>(slack * weight(stage) / weights);
  return round_down(stage.duration + share, site_.rules.step);
}

// No smaller move of a greedy proposal's start can close its first gap. There are two reasons.
std::int64_t Search::move_to_close_gap(std::span<const Block> before, std::int64_t gap_end) const {
  // What follows the gap cannot start earlier, so the rest must reach it, at best piece by piece.
  std::int64_t to_reach = gap_end - before.front().span.start;
  // And the blocks only slide, until an edge meets another or a change in the room.
  std::int64_t to_meet = kNever;
  std::set<std::int64_t> edges{gap_end};
  for (const Block& block : before) {
    to_reach -= block.count / stages_[block.stage].gang * block.span.length();
    edges.insert({block.span.start, block.span.end});
    for (const auto& [stage, room] : free_) {
      const auto meet = [&](std::int64_t change, std::int64_t edge) {
        if (change != kNever) to_meet = std::min(to_meet, change - edge);
      };
      meet(room.next_change(block.span.start), block.span.start);
      meet(room.next_change(block.span.end - 1), block.span.end);
    }
  }
  for (auto edge = edges.begin(); *edge != gap_end; ++edge) {
    to_meet = std::min(to_meet, *std::next(edge) - *edge);
  }
  return std::max(to_reach, to_meet);
}

std::vector<Block> Search::in_real_time(std::vector<Block> blocks) const {
  if (!late_) return blocks;
  for (Block& block : blocks) block.span = block.span.mirrored();
  std::ranges::stable_sort(blocks, {}, [](const Block& block) { return block.span.start; });
  return blocks;
}

}  // namespace parley::reservations
