#include "negotiator/sleep/lull.h"

#include "negotiator/pool/terms.h"
#include "negotiator/search/scan.h"

namespace parley::negotiator {
namespace {

std::vector<StateId> free_hosts(Matching& matching) {
  std::vector<StateId> free;
  for (const SlotId host : matching.placement.topology().hosts()) {
    if (matching.pool.slots[host].availability == Availability::free) free.push_back(host);
  }
  return free;
}

class Luller {
 public:
  explicit Luller(Matching& matching)
      : matching_(matching),
        only_free_room_serves_(matching.placement.classes() == nullptr &&
                               !may_see_evictions(matching.pool, matching.policy)),
        emptied_(matching, matching.emptied_hosts(), footprint_),
        free_(matching, free_hosts(matching), footprint_) {}

  Sleep sleep_of(ShapeId shape) {
    // Whether a job has a turn in its booking depends on its size, so it needs a true shape.
    const Terms* terms = matching_.shapes.terms(shape);
    if (terms != nullptr && !terms->booking.empty()) return Sleep::awake;
    if (is_refused_for_good(emptied_, shape)) return Sleep::for_machine;
    return only_free_room_serves_ && is_refused_for_good(free_, shape) ? Sleep::for_room
                                                                       : Sleep::awake;
  }

 private:
  // Whether all the lineup's hosts refuse the shape, as they are and however they may be carved.
  bool is_refused_for_good(Lineup& lineup, ShapeId shape) {
    Pricing& pricing = matching_.pricing;
    Position start = 0;
    Scan scan(matching_, lineup, shape, start);
    while (const std::optional<StateId> state = scan.next()) {
      if (scan.admits() && (!pricing.need(shape).piece_is_certain || pricing.fits(shape, *state)))
        return false;
      if (scan.met_changing_denial()) return false;
    }
    return !scan.hopes_for_carve();
  }

  Matching& matching_;
  bool only_free_room_serves_;
  std::size_t footprint_ = 0;
  Lineup emptied_;
  Lineup free_;
};

}  // namespace

void keep_least(std::optional<Amounts>& least, const Amounts& piece) {
  if (!least) least = piece;
  std::ranges::transform(*least, piece, least->begin(), std::ranges::min);
}

Lull lull(const Pool& pool, const accountant::Standings& standings, const Reading& reading) {
  Warnings left_to_the_cycle;
  const Reading quiet{reading.policy, reading.now, 1, left_to_the_cycle};
  Matching matching(pool, standings, quiet, available_instruction_sets().back());
  matching.ads.look_beyond_the_cycle();
  Shapes& shapes = matching.shapes;
  Luller luller(matching);

  Lull found;
  for (SubmitterId submitter = 0; submitter < pool.submitters.size(); ++submitter) {
    shapes.refine(submitter);
    // The shapes that split off join the end of the list.
    for (std::size_t i = 0; i < shapes.of(submitter).size(); ++i) {
      const ShapeId id = shapes.of(submitter)[i];
      if (shapes[id].sleep != Sleep::awake) continue;
      const Sleep sleep = luller.sleep_of(id);
      shapes.refine(submitter);
      ++found.shapes;
      if (sleep == Sleep::awake) continue;
      if (sleep == Sleep::for_room) keep_least(found.least_piece, matching.pricing.need(id).piece);
      for (const JobIndex job : shapes[id].jobs) found.sleepers.emplace_back(job, sleep);
    }
  }
  found.names_read = matching.memo.machine_names_read();
  return found;
}

bool may_see_evictions(const Pool& pool, const config::Policy& policy) {
  if (pool.any_claim_outranked) return true;
  const classad::Value* by_priority = policy.preemption_requirements.value.literal();
  if (by_priority != nullptr && !by_priority->is_true() && !policy.group_reclaim.value)
    return false;
  return std::ranges::find(pool.slots, Availability::evictable, &Slot::availability) !=
         pool.slots.end();
}

}  // namespace parley::negotiator
