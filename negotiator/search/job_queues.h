#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "negotiator/search/finder.h"

namespace parley::negotiator {

struct Choice {
  ShapeId shape = kNone;
  JobIndex job = kNone;
  Offer offer;
};

// One run of the loop of turns.
struct Round {
  Pass pass = Pass::promises;
  std::function<bool(ShapeId)> takes_part;  // all, if empty
  // Whether the shape is placed by other means than one job at a time.
  std::function<bool(ShapeId)> goes_as_gang;
};

// Finds each submitter's first job that has an allowed machine. A refused shape is set aside until
// something happens that could change the answer.
class JobQueues {
 public:
  JobQueues(Matching& matching, unsigned threads);

  // A submitter bids with one priority class at a time, and with the higher ones. These two start
  // at the highest and go on to the next. They return the class, or nothing if none is left.
  std::int32_t begin_with_top_class(SubmitterId submitter);
  std::optional<std::int32_t> add_next_class(SubmitterId submitter);

  // For a gang, the choice has no offer.
  std::optional<Choice> choose(SubmitterId submitter, const Round& round);

  // Takes the job off its queue, once it is matched.
  void take(const Choice& choice);
  // Until the next pass, or the next eviction that leaves room.
  void set_aside(ShapeId shape);

  // Empty if the search read something new of the jobs, and so split the submitter's shapes. What
  // it found may then not hold for the job in hand.
  std::optional<Outcome> search(ShapeId shape, Pass pass);
  bool splits(SubmitterId submitter);

  Finder& finder() { return finder_; }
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
  void wake_for_neighbours();
  void enqueue(Queue& queue, std::span<const ShapeId> shapes);

  Matching& matching_;
  unsigned threads_;
  Finder finder_;
  std::vector<Queue> queues_;
  std::vector<JobIndex> bids_end_;  // by submitter: where the classes that they bid with end
  std::size_t searches_ = 0;
};

// The last pass whose caps bind the submitter; its refusals are the ones to report.
Pass deciding_pass(const Matching& matching, SubmitterId submitter);

}  // namespace parley::negotiator
