#pragma once

#include <optional>
#include <set>
#include <vector>

#include "negotiator/search/claimed_room.h"
#include "negotiator/search/free_room.h"

namespace parley::negotiator {

struct Choice {
  ShapeId shape = kNone;
  JobIndex job = kNone;
  Offer offer;
};

// Finds each submitter's first job that has an allowed machine. A refused shape is set aside until
// something happens that could change the answer.
class JobQueues {
 public:
  JobQueues(Matching& matching, unsigned threads);

  // Takes the job off its queue. The caller must then make the match.
  std::optional<Choice> choose(SubmitterId submitter, Pass pass);

  void report(Work& work) const;

 private:
  struct Queue {
    std::set<std::pair<JobIndex, ShapeId>> hopeful;  // by first waiting job
    std::vector<ShapeId> waiting_for_eviction;
    std::optional<Pass> pass;
    std::uint32_t growths = 0;
    std::size_t evictions = 0;
  };

  void wake(SubmitterId submitter, Pass pass);
  void enqueue(Queue& queue, std::span<const ShapeId> shapes);
  Outcome search(ShapeId id, Pass pass);

  Matching& matching_;
  unsigned threads_;
  RankOrders orders_;
  FreeRoom free_room_;
  ClaimedRoom claimed_room_;
  std::vector<Queue> queues_;
  std::size_t evictions_ = 0;
  std::size_t searches_ = 0;
};

// The last pass whose caps bind the submitter; its refusals are the ones to report.
Pass deciding_pass(const Matching& matching, SubmitterId submitter);

}  // namespace parley::negotiator
