#pragma once

#include <tuple>
#include <vector>

#include "negotiator/match/matching.h"

namespace parley::negotiator {

// Tests a shape against every host that was free when the cycle began, as it was then. It goes
// clause by clause, since most clauses and all measures are shared with the shapes before.
class UntouchedFits {
 public:
  explicit UntouchedFits(Matching& matching) : matching_(matching) {}

  struct Hosts {
    std::vector<SlotId> fitting;   // with room, and both Requirements hold
    std::vector<SlotId> hopeless;  // refused by a clause that no carve can sway
  };
  Hosts of(ShapeId shape);

 private:
  using Flags = std::vector<std::uint8_t>;

  // The hosts that have the same Requirements.
  struct Batch {
    const Conjunction* clauses = nullptr;
    std::vector<SlotId> hosts;
  };

  void sort_into_batches();
  void sift(Flags& alive, std::size_t batch, const Clause& clause, ShapeId shape);
  const std::vector<double>& figures(std::size_t batch, const Comparison& comparison);
  const Flags& truths(std::size_t batch, const Clause& clause, ShapeId shape);

  Matching& matching_;
  std::vector<Batch> batches_;
  boost::unordered_flat_map<std::pair<std::size_t, const Comparison*>, std::vector<double>>
      figures_;
  boost::unordered_flat_map<std::tuple<std::size_t, std::uint32_t, ClassId>, Flags> truths_;
  std::size_t bytes_kept_ = 0;
};

}  // namespace parley::negotiator
