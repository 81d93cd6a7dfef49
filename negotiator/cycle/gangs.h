#pragma once

#include <map>
#include <optional>
#include <vector>

#include "negotiator/cycle/job_queues.h"

namespace parley::negotiator {

// A cluster that starts only once `size` of its jobs can run together.
struct Gang {
  std::int32_t size = 0;
  std::size_t running = 0;     // and not on their way out
  std::vector<SlotId> claims;  // that those hold, if they ran before this cycle
  std::size_t evictions_seen = 0;
  std::vector<ShapeId> shapes;
  std::optional<std::size_t> tried_in;  // a round

  // Of the attempt to report.
  std::size_t found_room = 0;
  std::optional<Obstacle> obstacle;

  std::size_t missing() const { return size - std::min<std::size_t>(size, running); }
};

// Knows which shapes form gangs, and finds places for all of a gang or for none.
class Gangs {
 public:
  Gangs(Matching& matching, JobQueues& queues) : matching_(matching), queues_(queues) {}

  // Null unless the shape's jobs belong to a gang that has not started.
  Gang* waiting_gang_of(ShapeId shape);
  std::size_t idle_members(Gang& gang);

  // Finds places for the missing members one after another, each as if the earlier ones stood, and
  // leaves all as it was. Empty unless all of them have one.
  std::vector<Choice> try_out(Gang& gang, const Round& round);

  // Call at the start of each round.
  void give_another_try() { ++round_; }

  // The first member that has an allowed machine, but for the jobs of `placed`, which are in order.
  std::optional<Choice> next_member(Gang& gang, const Round& round,
                                    std::span<const JobIndex> placed = {});

  // The shape that holds a member now.
  ShapeId shape_of(Gang& gang, JobIndex job);

 private:
  struct Started {
    std::size_t jobs = 0;
    std::vector<SlotId> claims;
  };

  void catch_up();
  const Started& started_in(ClusterKey cluster);
  void forget_evicted(Gang& gang);

  Matching& matching_;
  JobQueues& queues_;
  std::map<std::pair<SubmitterId, ClusterKey>, Gang> gangs_;
  std::vector<Gang*> gang_of_;  // by shape
  std::optional<boost::unordered_flat_map<ClusterKey, Started>> started_;
  std::optional<Obstacle> last_obstacle_;
  std::size_t round_ = 0;
};

}  // namespace parley::negotiator
