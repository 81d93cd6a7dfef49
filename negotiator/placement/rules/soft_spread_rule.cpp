#include <algorithm>
#include <cmath>
#include <list>

#include "negotiator/match/matching.h"
#include "negotiator/placement/spread_count.h"

namespace parley::negotiator {
namespace {

// Prefers the domains with the fewest of the job's kind, over all its soft constraints.
class SoftSpreadRule final : public Rule {
 public:
  explicit SoftSpreadRule(const Applicant& job) {
    for (const config::Spread& spread : job.terms.wishes.spread) {
      if (!spread.hard) constraints_.push_back({spread, SpreadCount(job, spread)});
    }
  }

  Roles roles() override { return {.scores = true}; }

  void score(std::span<const SlotId> hosts, std::span<std::int32_t> scores) override {
    std::vector<double> sums(hosts.size());
    for (const Constraint& constraint : constraints_) mark_keyless(constraint, hosts, sums);
    for (const Constraint& constraint : constraints_) add_crowding(constraint, hosts, sums);

    std::int32_t lowest = kMostCrowded;
    std::int32_t highest = 0;
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): the sum is not negative
      scores[i] = sums[i] < 0
                      ? -1
                      : static_cast<std::int32_t>(std::min<double>(sums[i] + 0.5, kMostCrowded));
      if (scores[i] >= 0) lowest = std::min(lowest, scores[i]);
      highest = std::max(highest, scores[i]);
    }
    rescale(scores, -1, highest, [&](std::int64_t raw) -> std::int64_t {
      if (raw < lowest) return 0;
      return highest == 0 ? 100 : 100 * (std::int64_t{highest} + lowest - raw) / highest;
    });
  }

 private:
  struct Constraint {
    const config::Spread& spread;
    SpreadCount count;
  };
  static constexpr std::int32_t kMostCrowded = 2'000'000'000;

  // A host that lacks a key scores 0, and has no part in the others' scores.
  static void mark_keyless(const Constraint& constraint, std::span<const SlotId> hosts,
                           std::span<double> sums) {
    const Domains& domains = *constraint.count.tally.domains;
    if (constraint.spread.skips_missing_key || domains.covers_all_hosts) return;
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      if (domains.of[hosts[i]] == kNone) sums[i] = -kInfinity;
    }
  }

  static void add_crowding(const Constraint& constraint, std::span<const SlotId> hosts,
                           std::span<double> sums) {
    const Tally& tally = constraint.count.tally;
    const std::vector<DomainId>& domain_of = tally.domains->of;
    std::vector<char> feasible(tally.domains->values.size());
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      if (sums[i] >= 0 && domain_of[hosts[i]] != kNone) feasible[domain_of[hosts[i]]] = 1;
    }
    const double weight = std::log(static_cast<double>(std::ranges::count(feasible, 1) + 2));
    const double slack = constraint.spread.max_skew - 1;
    const std::vector<std::int32_t> counts = tally.by_domain();
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      const DomainId domain = domain_of[hosts[i]];
      if (domain != kNone) sums[i] += counts[domain] * weight + slack;
    }
  }

  std::list<Constraint> constraints_;
};

}  // namespace

void add_soft_spread_rule(const Applicant& job, RuleList& rules) {
  const std::int32_t weight = job.profile.weight(config::RuleKind::spread).value_or(0);
  if (weight == 0 || std::ranges::all_of(job.terms.wishes.spread, &config::Spread::hard)) return;
  rules.push_back({std::make_unique<SoftSpreadRule>(job), weight});
}

}  // namespace parley::negotiator
