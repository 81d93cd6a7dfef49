#pragma once

#include <deque>
#include <optional>

#include "negotiator/placement/classes.h"
#include "negotiator/placement/eligibility.h"
#include "negotiator/placement/neighbours.h"
#include "negotiator/placement/rulebook.h"
#include "negotiator/pool/terms.h"
#include "negotiator/promised/booked_room.h"
#include "negotiator/promised/held_room.h"

namespace parley::negotiator {

// Where jobs may go beyond their Requirements, kept current as the cycle places and evicts them. A
// part that nothing in the pool calls for is never built.
class Placement {
 public:
  // All other parts of `matching` must exist.
  Placement(Matching& matching, const Reading& reading);

  // Null if placement has no say in the shape's search. Call again after any match.
  Rulebook* rulebook(ShapeId shape) { return is_active_ ? refreshed(shape) : nullptr; }
  // The same, for use within that search.
  bool refuses(ShapeId shape, const Site& site) const {
    return is_active_ && rulebooks_[shape]->check(site);
  }

  // Whether the claim is safe from the shape, even where the rule would let it go.
  bool shields(SlotId claim, ShapeId shape, accountant::EvictionRule rule);

  // Call once a match is made. A gang's trial takes its matches back, the last first.
  void note_match(ShapeId shape, JobIndex job, const Site& site, const Price& price);
  void take_back(const Site& site);

  Applicant applicant(ShapeId shape);
  classad::Evaluator& evaluator() { return evaluator_; }
  Topology& topology() { return topology_; }
  Residents& residents() { return residents_; }
  Eligibility& eligibility() { return eligibility_; }
  Tenants& tenants() { return tenants_; }
  HeldRoom& held() { return held_; }
  BookedRoom& booked() { return booked_; }
  bool any_affinity() const { return any_affinity_; }
  // Null where no job has spread or affinity, and where the pool has no classes.
  Neighbours* neighbours() { return neighbours_ ? &*neighbours_ : nullptr; }
  Classes* classes() { return classes_ ? &*classes_ : nullptr; }

  // Takes a resident out of all counts, or puts it back.
  void set_present(ResidentId id, bool present);

 private:
  Rulebook* refreshed(ShapeId shape);
  void set_victims_present(Victims victims, bool present);

  Matching& matching_;
  classad::Evaluator evaluator_;
  Topology topology_;
  Residents residents_;
  Eligibility eligibility_;
  Tenants tenants_;
  HeldRoom held_;
  BookedRoom booked_;
  std::optional<Neighbours> neighbours_;
  std::optional<Classes> classes_;
  bool any_affinity_ = false;
  bool is_active_ = false;
  std::deque<std::optional<Rulebook>> rulebooks_;  // by shape
  std::vector<ResidentId> newcomers_;
};

}  // namespace parley::negotiator
