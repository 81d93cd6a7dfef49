#include <algorithm>
#include <array>
#include <cmath>

#include "negotiator/match/matching.h"
#include "negotiator/pool/attributes.h"

namespace parley::negotiator {
namespace {

// The parts of a machine's cores and memory that would be in use with the job there.
using Fill = std::array<double, 2>;

double emptiness(const Fill& fill) { return 100 * (1 - (fill[0] + fill[1]) / 2); }
double evenness(const Fill& fill) { return 100 * (1 - std::abs(fill[0] - fill[1]) / 2); }

// Scores a machine by how full the job would leave it. A static slot would be full.
class AllocationRule final : public Rule {
 public:
  AllocationRule(const Applicant& job, double (*measure)(const Fill&))
      : matching_(job.matching),
        request_(request_of(ShapeAd(job.matching.shapes, job.shape),
                            job.matching.placement.evaluator())),
        measure_(measure),
        resources_{matching_.pool.resource_index(attr().cpus),
                   matching_.pool.resource_index(attr().memory)} {}

  Roles roles() override { return {.scores = true}; }

  void score(std::span<const SlotId> hosts, std::span<std::int32_t> scores) override {
    std::ranges::transform(hosts, scores.begin(), [&](SlotId host) {
      return static_cast<std::int32_t>(measure_({part(host, 0), part(host, 1)}) + kTolerance);
    });
  }

 private:
  double part(SlotId host, std::size_t kind) const {
    const std::size_t resource = resources_[kind];
    if (!matching_.pool.slots[host].carvable || resource == matching_.pool.resources.size())
      return 1;
    const double whole = matching_.pool.family_of(host).whole[resource];
    const double left =
        matching_.states.amounts(matching_.states.tentative(host))[resource] - request_[kind];
    return left > 0 ? 1 - left / whole : 1;
  }

  const Matching& matching_;
  Footprint request_;
  double (*measure_)(const Fill&);
  std::array<std::size_t, 2> resources_;
};

}  // namespace

void add_allocation_rules(const Applicant& job, RuleList& rules) {
  const auto add = [&](config::RuleKind kind, double (*measure)(const Fill&)) {
    const std::int32_t weight = job.profile.weight(kind).value_or(0);
    if (weight > 0) rules.push_back({std::make_unique<AllocationRule>(job, measure), weight});
  };
  add(config::RuleKind::least_allocated, emptiness);
  add(config::RuleKind::balanced_use, evenness);
}

}  // namespace parley::negotiator
