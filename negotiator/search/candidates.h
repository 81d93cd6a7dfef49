#pragma once

#include <span>
#include <vector>

#include "negotiator/search/untouched_fits.h"
#include "negotiator/vectors.h"

namespace parley::negotiator {

// Lists every host that has room for a shape now and where both Requirements hold, as scores are
// relative to all of them. Shapes that differ only in their terms share a list.
class Candidates {
 public:
  explicit Candidates(Matching& matching) : matching_(matching), untouched_(matching) {}

  // In order of slot, and blind to a gang's trial. Valid until the next call.
  std::span<const SlotId> of(ShapeId shape);

  bool fits(ShapeId shape, StateId state);

 private:
  // What a host that fitted must keep, after a carve, to fit still.
  struct Margin {
    const Conjunction* requirements = nullptr;  // of the slots that it is for
    Amounts least;                              // it needs more than each of these
    Conjunction other;                          // the remaining clauses that read its resources
  };
  enum class Verdict : std::uint8_t { unlisted, listed, never };
  // A bit for each host, so that the lists of a thousand shapes stay in the cache.
  struct List {
    std::vector<Word> listed;
    std::vector<Word> never;
    std::vector<Margin> margins;
    std::size_t changes_seen = 0;
  };
  // Every list sees every change, so what it needs of them is laid out in a row.
  struct Change {
    std::uint32_t host = kNone;                 // its number
    const Conjunction* requirements = nullptr;  // null for a slot that is gone
    Amounts room;
  };

  void number_hosts();
  List list_untouched(ShapeId shape);
  std::span<const SlotId> hosts_in(const List& list);
  void copy_new_changes();
  void catch_up(List& list, ShapeId shape);
  Verdict judge(ShapeId shape, StateId state);
  bool surely_still_fits(List& list, ShapeId shape, const Change& change);
  Margin margin_for(ShapeId shape, const Conjunction& of_slot);
  bool raise_to_meet(Amounts& least, const Clause& clause, ShapeId shape);

  Matching& matching_;
  UntouchedFits untouched_;
  std::vector<Change> changes_;
  boost::unordered_flat_map<ClassId, List> lists_;
  std::span<const SlotId> hosts_;
  std::vector<std::uint32_t> number_of_;  // by slot: its place in hosts_, or kNone
  std::vector<SlotId> answer_;
};

}  // namespace parley::negotiator
