#include <algorithm>
#include <cmath>

#include <boost/unordered/unordered_flat_set.hpp>

#include "negotiator/cycle/drain.h"
#include "negotiator/cycle/holds.h"
#include "negotiator/cycle/prospects.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/search/scan.h"
#include "negotiator/share/turns.h"

namespace parley::negotiator {
namespace {

// Each wide shape costs a look at every machine. The rest get their holds in the next cycles.
constexpr std::size_t kMostWideShapes = 4;

// Likewise for the shapes that fit a machine, but that a cap refuses just now.
constexpr std::size_t kMostCappedShapes = 8;

// Gives out holds by the same turns as matches, up to the weight that the policy lets stand idle.
class HoldGranter {
 public:
  HoldGranter(Matching& matching, Plan& plan)
      : matching_(matching),
        held_(matching.placement.held()),
        plan_(plan),
        weight_left_(matching.policy.max_held_fraction.value * matching.pool.size) {}

  // A machine whose job has started elsewhere is free for another hold.
  void keep_earlier_holds() {
    for (HeldHost& hold : held_.all()) {
      if (hold.job == kNone) continue;
      const ShapeId shape = matching_.shapes.shape_of(hold.job, hold.submitter);
      const auto price =
          shape != kNone ? price_when_drained(matching_, shape, hold.host) : std::nullopt;
      if (price && has_room_for(hold.host)) {
        grant(hold, shape, price->cost);
      } else {
        held_.open(hold);
        reopened_.insert(hold.host);
        plan_.look_again_by(matching_.now + 1);
      }
    }
  }

  void grant_new_holds(std::span<const SubmitterId> submitters) {
    std::vector<StateId> hosts;
    double lightest = kInfinity;
    for (const Family& family : matching_.pool.families) {
      const bool open =
          matching_.pool.slots[family.parent].carvable && held_.on(family.parent) == nullptr;
      if (!open || !has_room_for(family.parent)) continue;
      hosts.push_back(drained(matching_, family.parent));
      lightest = std::min(lightest, family.whole_weight);
    }
    hosts_left_ = hosts.size();
    if (hosts.empty()) return;
    hosts_.emplace(matching_, std::move(hosts), footprint_);

    Turns turns(matching_.shares);
    for (const SubmitterId submitter : submitters)
      turns.set_class(submitter, class_of_next(submitter));
    turns.begin(submitters, Turns::Order::by_group);
    while (hosts_left_ > 0 && (plan_.holds.empty() || weight_left_ + kTolerance >= lightest) &&
           wide_shapes_ < kMostWideShapes) {
      const std::optional<SubmitterId> submitter = turns.next();
      if (!submitter) break;
      hold_for_next_job(*submitter) ? turns.update(*submitter) : turns.remove(*submitter);
    }
  }

 private:
  using Line = std::set<std::pair<JobIndex, ShapeId>>;

  bool has_room_for(SlotId host) const {
    return plan_.holds.empty() ||
           matching_.pool.family_of(host).whole_weight <= weight_left_ + kTolerance;
  }

  std::int32_t class_of_next(SubmitterId submitter) {
    if (!matching_.pool.any_terms) return 0;
    const Line& line = line_of(submitter);
    return line.empty() ? 0 : class_priority(matching_.shapes.terms(line.begin()->second));
  }

  // The first waiting job of each shape that has no hold.
  Line& line_of(SubmitterId submitter) {
    if (matching_.shapes.refine(submitter)) lines_.erase(submitter);
    const auto [line, added] = lines_.try_emplace(submitter);
    if (added) {
      for (const ShapeId shape : matching_.shapes.of(submitter)) line_up(line->second, shape);
    }
    return line->second;
  }

  void line_up(Line& line, ShapeId shape) const {
    const std::span<const JobIndex> jobs = matching_.shapes[shape].waiting();
    const auto first =
        std::ranges::find_if_not(jobs, [&](JobIndex job) { return held_for_.contains(job); });
    if (first != jobs.end()) line.emplace(*first, shape);
  }

  // False once the submitter's next job needs no hold: that one takes the next room that suits it.
  bool hold_for_next_job(SubmitterId submitter) {
    for (Line* line = &line_of(submitter); !line->empty(); line = &line_of(submitter)) {
      const auto [job, shape] = *line->begin();
      const std::vector<SlotId> usable =
          prospects_.contains(shape) ? std::vector<SlotId>() : usable_hosts(shape);
      if (matching_.shapes.refine(submitter)) {
        lines_.erase(submitter);
        continue;
      }
      line->erase(line->begin());
      if (!usable.empty() && !find_prospects(shape, usable)) return false;
      // That was true of the first job of a sleeping shape, and the others may differ.
      if (matching_.shapes.rouse(shape)) {
        lines_.erase(submitter);
      } else if (hold_best_host({kNone, job, submitter, matching_.now}, shape)) {
        line_up(*line, shape);
        return true;
      }
    }
    return false;
  }

  std::vector<SlotId> usable_hosts(ShapeId shape) {
    if (!can_hold_for(matching_.shapes.terms(shape))) return {};
    Pricing& pricing = matching_.pricing;
    const ConcurrencyLimits::ListId limits =
        pricing.need(shape).limits.value_or(ConcurrencyLimits::kNoLimits);
    const double cost = pricing.least_piece_cost(shape);
    const std::optional<Obstacle> cap = matching_.obstacle(Pass::surplus, shape, cost, limits);
    if (cap && (cap->reason != Reason::group_quota || capped_shapes_ >= kMostCappedShapes))
      return {};
    const Rulebook* rules = matching_.placement.rulebook(shape);
    if (rules != nullptr && rules->check_job()) return {};

    std::vector<SlotId> usable;
    bool fits_any = false;
    Position start = 0;
    Scan scan(matching_, *hosts_, shape, start);
    while (const std::optional<StateId> state = scan.next()) {
      const SlotId host = matching_.states.slot_of(*state);
      if (!scan.admits() || !pricing.fits(shape, *state)) continue;
      if (rules != nullptr && rules->check({host})) continue;
      fits_any = true;
      if (!cap || drain_lifts_caps(matching_, shape, host, cost)) usable.push_back(host);
    }
    if (cap && fits_any) ++capped_shapes_;
    return usable;
  }

  // False if no machine will be held for the shape.
  bool find_prospects(ShapeId shape, std::span<const SlotId> usable) {
    Prospects found = prospects_of(matching_, shape, usable,
                                   [&](SlotId host) { return reopened_.contains(host); });
    if (!found.is_wide) {
      for (const SlotId host : usable) close(host);
      return false;
    }
    ++wide_shapes_;
    return !(prospects_[shape] = std::move(found.hosts)).empty();
  }

  bool hold_best_host(HeldHost hold, ShapeId shape) {
    const auto prospects = prospects_.find(shape);
    if (prospects == prospects_.end()) return false;
    for (std::vector<SlotId>& left = prospects->second; !left.empty(); left.pop_back()) {
      hold.host = left.back();
      if (closed_.contains(hold.host) || !has_room_for(hold.host)) continue;
      const std::optional<Price> price = price_when_drained(matching_, shape, hold.host);
      if (!price) return false;
      close(hold.host);
      grant(hold, shape, price->cost);
      return true;
    }
    return false;
  }

  void close(SlotId host) {
    if (!closed_.insert(host).second) return;
    hosts_->close(host);
    --hosts_left_;
  }

  void grant(const HeldHost& hold, ShapeId shape, double cost) {
    const Pool& pool = matching_.pool;
    const JobId& job = pool.jobs[hold.job].job->id;
    const auto ready_at =
        held_.outlook(hold.host, least_piece(matching_, shape, hold.host)).ready_at;
    const Amounts& free = matching_.states.amounts(matching_.states.current(hold.host));
    const std::size_t cpus = pool.resource_index(attr().cpus);
    plan_.holds.push_back(
        {pool.slots[hold.host].machine->name, job.text(), std::string(job.schedd),
         pool.submitters[hold.submitter].name, hold.since,
         ready_at ? std::optional<std::int64_t>(std::llround(*ready_at)) : std::nullopt,
         cpus < free.size() ? free[cpus] : 0});
    weight_left_ -= pool.family_of(hold.host).whole_weight;
    held_for_.insert(hold.job);
    matching_.shares.charge(hold.submitter, cost);
  }

  Matching& matching_;
  HeldRoom& held_;
  Plan& plan_;
  double weight_left_;
  boost::unordered_flat_set<JobIndex> held_for_;
  boost::unordered_flat_set<SlotId> reopened_;

  std::size_t footprint_ = 0;
  std::optional<Lineup> hosts_;  // emptied; those that are not held, nor wanted by a narrow job
  boost::unordered_flat_set<SlotId> closed_;
  std::size_t hosts_left_ = 0;
  std::map<SubmitterId, Line> lines_;
  std::map<ShapeId, std::vector<SlotId>> prospects_;
  std::size_t wide_shapes_ = 0;
  std::size_t capped_shapes_ = 0;
};

}  // namespace

void grant_holds(Matching& matching, std::span<const SubmitterId> submitters, Plan& plan) {
  if (matching.policy.max_held_fraction.value == 0 || matching.pool.families.empty()) return;
  HoldGranter granter(matching, plan);
  matching.placement.held().release_quota();
  granter.keep_earlier_holds();
  if (plan.cycle.matches.size() < matching.pool.jobs.size()) granter.grant_new_holds(submitters);
}

}  // namespace parley::negotiator
