#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "negotiator/search/finder.h"

namespace parley::negotiator {

// The job that takes a submitter's turn, and its machine.
struct Choice {
  ShapeId shape = kNone;
  JobIndex job = kNone;
  Offer offer;

  // A gang has no offer yet, as its members' places must be found together.
  bool is_for_gang() const { return offer.slot == kNone; }
};

using ShapeFilter = std::function<bool(ShapeId)>;

// One run of the loop of turns.
struct Round {
  Pass pass = Pass::promises;
  ShapeFilter takes_part;  // all, if empty
  ShapeFilter goes_as_gang;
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

  // Empty if no job of the classes that they bid with has an allowed machine.
  std::optional<Choice> choose(SubmitterId submitter, const Round& round);

  // Takes the job off its queue, once it is matched.
  void take(const Choice& choice);
  // Until the next pass, or the next eviction that leaves room.
  void set_aside(ShapeId shape);

  // Empty if the search read something new of the jobs, and so split the submitter's shapes. What
  // it found may then not hold for the job in hand.
  std::optional<Outcome> search(ShapeId shape, Pass pass);
  // Splits the submitter's shapes by all that has been read, and says whether any split.
  bool refine_shapes(SubmitterId submitter);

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
