#include "collector/htcondor/offers.h"

#include <algorithm>
#include <map>
#include <set>

#include "classad/evaluate.h"
#include "classad/forms.h"
#include "collector/htcondor/ads.h"
#include "collector/htcondor/leftovers.h"
#include "negotiator/pool/resources.h"

namespace parley::htcondor {
namespace {

constexpr double kSlack = 1e-9;

// What a partitionable slot has left. It may be less than the plan thought, where an eviction is
// put off or its victim is taken over whole.
class Room {
 public:
  Room(const Survey& survey, const Placed& sample) : survey_(survey) {
    for (const classad::Attribute& resource : sample.grant.piece) {
      amounts_.emplace_back(resource.name,
                            number_in(survey.machines[sample.machine].ad, resource.name));
    }
  }

  bool fits(const Placed& placed) const {
    return std::ranges::all_of(amounts_, [&](const auto& left) {
      return placed.amount(left.first) <= left.second + freed(placed, left.first) + kSlack;
    });
  }
  void evict_for(const Placed& placed) {
    for (auto& [resource, amount] : amounts_) amount += freed(placed, resource);
  }
  void carve(const Placed& placed) {
    for (auto& [resource, amount] : amounts_) amount -= placed.amount(resource);
  }

  double cores() const {
    const auto found = std::ranges::find(amounts_, names().cpus, &Amount::first);
    return found != amounts_.end() ? found->second : 0;
  }
  void write_to(std::vector<classad::Attribute>& changes) const {
    for (const auto& [resource, amount] : amounts_) {
      changes.push_back({resource, negotiator::amount_literal(amount)});
    }
  }

 private:
  using Amount = std::pair<classad::Name, double>;

  double freed(const Placed& placed, classad::Name resource) const {
    double sum = 0;
    for (const std::size_t victim : placed.victims)
      sum += number_in(survey_.machines[victim].ad, resource);
    return sum;
  }

  const Survey& survey_;
  std::vector<Amount> amounts_;
};

class OfferMaker {
 public:
  OfferMaker(const Survey& survey, const Settings& settings)
      : survey_(survey),
        settings_(settings),
        evaluator_(survey.time),
        served_(survey.jobs.size()) {}

  void serve(std::span<const Placed> matches) {
    std::map<std::size_t, std::vector<const Placed*>> to_carve;  // by machine
    for (const Placed& placed : matches) {
      if (!placed.is_carved()) {
        offer_whole(placed, placed.machine);
      } else if (can_take_over(placed)) {
        offer_whole(placed, placed.victims.front());
      } else if (std::ranges::none_of(placed.victims,
                                      [&](auto slot) { return is_retiring(slot); })) {
        to_carve[placed.machine].push_back(&placed);
      }
    }
    for (const auto& [machine, pieces] : to_carve) carve(machine, pieces);
  }

  bool has_served(const Placed& placed) const { return served_[placed.job]; }
  std::vector<Offer> take_offers() { return std::move(offers_); }

 private:
  const classad::Ad& slot(std::size_t machine) const { return survey_.machines[machine].ad; }

  bool requirements_hold(const classad::Ad& job, const classad::Ad& machine) {
    return evaluator_.attribute(names().requirements, job, &machine).is_true() &&
           evaluator_.attribute(names().requirements, machine, &job).is_true();
  }

  // A startd refuses to end such a claim for the sake of its parent.
  bool is_retiring(std::size_t victim) const {
    return number_in(slot(victim), names().retirement_time_remaining) > 0;
  }

  // With the victim's own claim id, its job gets time to vacate, and the parent's id is not spent.
  bool can_take_over(const Placed& placed) {
    if (placed.victims.size() != 1) return false;
    const classad::Ad& victim = slot(placed.victims.front());
    const auto is_enough = [&](const classad::Attribute& resource) {
      return placed.amount(resource.name) <= number_in(victim, resource.name);
    };
    return std::abs(placed.match.weight - placed.match.evictions.front().weight) < kSlack &&
           std::ranges::all_of(placed.grant.piece, is_enough) &&
           requirements_hold(survey_.jobs[placed.job].ad, victim);
  }

  Offer& add_offer(const Placed& placed, std::size_t machine) {
    const Request& request = survey_.request_of(placed.job);
    const std::string_view group = placed.match.group;
    served_[placed.job] = true;
    Offer& offer = offers_.emplace_back(Offer{
        static_cast<std::size_t>(&request - survey_.requests.data()), machine, {placed.piece()}});
    offer.changes = {{names().request_cluster, integer_literal(request.cluster)},
                     {names().request_proc, integer_literal(request.proc)},
                     {names().matched_concurrency_limits, limits_as_written(placed, slot(machine))},
                     {names().remote_group, text_literal(group)},
                     {names().remote_negotiating_group,
                      text_literal(placed.grant.autoregroup ? "<none>" : group)},
                     {names().remote_autoregroup, boolean_literal(placed.grant.autoregroup)}};
    if (const classad::Expr* own = slot(machine).find(names().saved_requirements)) {
      offer.changes.push_back({names().requirements, *own});
    }
    return offer;
  }

  // The schedd compares this text with a job's before it lets the job use the claim.
  classad::Expr limits_as_written(const Placed& placed, const classad::Ad& machine) {
    const classad::Value limits =
        evaluator_.attribute(names().concurrency_limits, survey_.jobs[placed.job].ad, &machine);
    return limits.is(classad::Type::string) ? classad::Expr(limits) : classad::Expr();
  }

  void offer_whole(const Placed& placed, std::size_t machine) {
    if (claim_ids_of(survey_, machine) > 0)
      add_offer(placed, machine).pieces.front().amounts.clear();
  }

  void carve(std::size_t machine, std::span<const Placed* const> pieces) {
    Room room(survey_, *pieces.front());
    std::size_t ids = claim_ids_of(survey_, machine);
    const bool follows = settings_.claims_leftovers && !has_consumption_policy(slot(machine));
    for (std::size_t i = 0; i < pieces.size() && ids > 0; ++i) {
      if (!room.fits(*pieces[i])) continue;
      --ids;
      Offer& offer = offer_piece(*pieces[i], room);
      const std::optional<double> least_cores =
          follows ? add_followers(offer, *pieces[i], pieces.subspan(i + 1), room) : std::nullopt;
      for (classad::Attribute& attribute : leftover_fence(slot(machine), least_cores)) {
        offer.changes.push_back(std::move(attribute));
      }
      if (follows) break;
    }
  }

  Offer& offer_piece(const Placed& placed, Room& room) {
    Offer& offer = add_offer(placed, placed.machine);
    for (const std::size_t victim : placed.victims)
      offer.victims.push_back(survey_.machines[victim].name);
    room.evict_for(placed);
    if (!placed.victims.empty()) room.write_to(offer.changes);
    room.carve(placed);

    // Once a request's first job has a match, the schedd takes any job that fits, however wide.
    const std::int64_t autocluster = survey_.requests[offer.request].autocluster;
    if (autocluster >= 0) {
      offer.changes.push_back({names().requirements, only_for(autocluster)});
    }
    return offer;
  }

  static classad::Expr only_for(std::int64_t autocluster) {
    static const classad::Expr of_job(classad::Select{
        classad::Expr(classad::Reference{classad::Name("TARGET")}), names().auto_cluster_id});
    return classad::Expr(
        classad::Binary{classad::BinaryOperator::is, of_job, integer_literal(autocluster)});
  }

  // The schedd picks the jobs for the leftovers. So it must stop where the widest that it could
  // pick would pass the grant. Returns the cores that it needs to go on, if it is to.
  std::optional<double> add_followers(Offer& offer, const Placed& first,
                                      std::span<const Placed* const> others, Room room) {
    double cores = room.cores();
    std::vector<const Placed*> followers;
    for (const Placed* placed : others) {
      if (!placed->can_follow(first) || !room.fits(*placed)) continue;
      followers.push_back(placed);
      room.carve(*placed);
    }
    if (followers.empty()) return std::nullopt;

    const double least = room.cores() < 1 ? 1 : room.cores() + widest_job(offer, cores);
    for (const Placed* placed : followers) {
      if (cores < least) break;
      cores -= placed->amount(names().cpus);
      offer.pieces.push_back(placed->piece());
      served_[placed->job] = true;
    }
    return offer.pieces.size() > 1 ? std::optional(least) : std::nullopt;
  }

  // Of the taker's jobs that the machine would accept with that many cores left.
  double widest_job(const Offer& offer, double cores) {
    const classad::Ad& machine = slot(offer.machine);
    double widest = 1;
    for (const Request* request : kinds_of_job(survey_.requests[offer.request])) {
      const double width =
          evaluator_.attribute(names().request_cpus, request->ad, &machine).number().value_or(1);
      // The ad does not show what victims free, so with any, every job that fits is suspect.
      if (width > widest && width <= cores &&
          (!offer.victims.empty() || requirements_hold(request->ad, machine))) {
        widest = width;
      }
    }
    return widest;
  }

  // One request of each autocluster that the same submitter has in the same schedd.
  const std::vector<const Request*>& kinds_of_job(const Request& sample) {
    if (kinds_.empty()) {
      std::set<std::tuple<std::string_view, std::string_view, std::int64_t>> met;
      for (const Request& request : survey_.requests) {
        if (request.autocluster < 0 ||
            met.emplace(request.schedd, request.submitter, request.autocluster).second) {
          kinds_[{request.schedd, request.submitter}].push_back(&request);
        }
      }
    }
    return kinds_.at({sample.schedd, sample.submitter});
  }

  const Survey& survey_;
  const Settings& settings_;
  classad::Evaluator evaluator_;
  std::vector<bool> served_;  // by job
  std::vector<Offer> offers_;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Request*>> kinds_;
};

}  // namespace

std::vector<Offer> make_offers(std::vector<Placed>& matches, const Survey& survey,
                               const Settings& settings) {
  OfferMaker maker(survey, settings);
  maker.serve(matches);
  std::erase_if(matches, [&](const Placed& placed) { return !maker.has_served(placed); });
  std::vector<Offer> offers = maker.take_offers();
  std::stable_sort(offers.begin(), offers.end(),
                   [](const Offer& a, const Offer& b) { return a.request < b.request; });
  return offers;
}

}  // namespace parley::htcondor
