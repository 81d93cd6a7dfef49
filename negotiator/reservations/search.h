#pragma once

#include <map>
#include <span>
#include <vector>

#include "negotiator/reservations/agents.h"
#include "negotiator/reservations/room.h"

namespace parley::reservations {

// An agent's blocks, or else what stopped it. Limit::capacity here stands for any lack of room.
struct Proposal {
  std::vector<Block> blocks;  // by start
  Limit limit = Limit::capacity;
  std::size_t stage = 0;
  Resource resource = kCpus;  // for the average limit

  bool found() const { return !blocks.empty(); }
};

// Runs agents for one reservation, in one window and direction.
class Search {
 public:
  // The site and the reservation must outlive it.
  Search(const Site& site, const Reservation& wanted, Interval window, config::Direction direction);

  // What it finds passes the sharing policy.
  Proposal run(config::Agent agent);

  // For a proposal that found no room: the widest limit that is enough to stop a greedy agent, and
  // the resource that is then scarcest.
  Proposal blame(const Proposal& failed);

 private:
  using Stages = std::vector<std::size_t>;

  Stages stages_in_order() const;
  Proposal with_retries(config::Agent agent, const Stages& stages);
  std::int64_t judge(Proposal& proposal, config::Agent agent);
  Proposal attempt(config::Agent agent, const Stages& stages, std::int64_t from,
                   Limit narrowest = Limit::instant);
  std::vector<Block> place(config::Agent agent, const StageTask& task, std::span<const Block> own,
                           Limit narrowest);
  std::int64_t share_of_time(std::span<const std::size_t> unplaced, std::int64_t remaining) const;
  std::int64_t move_to_close_gap(std::span<const Block> before, std::int64_t gap_end) const;
  std::vector<Block> in_real_time(std::vector<Block> blocks) const;

  const Site& site_;
  const Reservation& wanted_;
  bool late_;
  Interval window_;            // mirrored if late, as are all times in here
  std::vector<Stage> stages_;  // with durations in whole steps
  Room room_;
  std::map<std::size_t, CountCurve> free_;  // by stage: its room with no blocks of our own
};

}  // namespace parley::reservations
