#include <algorithm>
#include <cmath>
#include <list>
#include <numeric>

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
    const auto is_complete = [](const Constraint& each) {
      return each.count.tally.domains->covers_all_hosts;
    };
    if (std::ranges::all_of(constraints_, is_complete)) return score_keyed(hosts, scores);

    // A host that lacks a key scores 0, and has no part in the others' scores.
    std::vector<SlotId> keyed(hosts.begin(), hosts.end());
    std::erase_if(keyed, [&](SlotId host) { return lacks_key(host); });
    std::vector<std::int32_t> of_keyed(keyed.size());
    if (!keyed.empty()) score_keyed(keyed, of_keyed);
    for (std::size_t i = 0, next = 0; i < hosts.size(); ++i) {
      scores[i] = next < keyed.size() && keyed[next] == hosts[i] ? of_keyed[next++] : 0;
    }
  }

 private:
  struct Constraint {
    const config::Spread& spread;
    SpreadCount count;
  };
  // What a constraint adds for a host, by the count in its domain.
  struct Crowding {
    double per_job = 0;
    double slack = 0;

    double at(std::int64_t count) const {
      return count < 0 ? 0 : static_cast<double>(count) * per_job + slack;
    }
  };

  bool lacks_key(SlotId host) const {
    return std::ranges::any_of(constraints_, [&](const Constraint& each) {
      return !each.spread.skips_missing_key && each.count.tally.domains->of[host] == kNone;
    });
  }

  static std::int32_t rounded(double sum) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the sum is not negative
    return static_cast<std::int32_t>(std::min(sum + 0.5, 2e9));
  }

  static std::int64_t score_for(std::int64_t raw, std::int64_t lowest, std::int64_t highest) {
    return highest == 0 ? 100 : 100 * (highest + lowest - raw) / highest;
  }

  void score_keyed(std::span<const SlotId> hosts, std::span<std::int32_t> scores) const {
    if (constraints_.size() == 1) {
      const Crowding crowding = count_around(constraints_.front(), hosts, scores);
      const auto raw = [&](std::int64_t count) { return rounded(crowding.at(count)); };
      const auto counts = range_of(scores);
      return rescale(scores, counts.min, counts.max, [&](std::int64_t count) {
        return score_for(raw(count), raw(counts.min), raw(counts.max));
      });
    }
    std::vector<double> sums(hosts.size());
    for (const Constraint& constraint : constraints_) {
      const Crowding crowding = count_around(constraint, hosts, scores);
      for (std::size_t i = 0; i < hosts.size(); ++i) sums[i] += crowding.at(scores[i]);
    }
    std::ranges::transform(sums, scores.begin(), [](double sum) { return rounded(sum); });
    const auto raws = range_of(scores);
    rescale(scores, raws.min, raws.max,
            [&](std::int64_t raw) { return score_for(raw, raws.min, raws.max); });
  }

  // Gives each host the count in its domain, or -1 if it has none.
  static Crowding count_around(const Constraint& constraint, std::span<const SlotId> hosts,
                               std::span<std::int32_t> counts) {
    const Tally& tally = constraint.count.tally;
    const std::span<const DomainId> domain_of = tally.domains->of;
    // One more domain stands for having none, so that the walk has no branch.
    std::vector<std::int32_t> by_domain = tally.by_domain();
    const auto nowhere = static_cast<DomainId>(by_domain.size());
    by_domain.push_back(-1);
    std::vector<std::uint16_t> feasible(by_domain.size());
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      const DomainId domain = std::min(domain_of[hosts[i]], nowhere);
      counts[i] = by_domain[domain];
      feasible[domain] = 1;
    }
    const auto domains = std::accumulate(feasible.begin(), feasible.end() - 1, std::uint32_t{0});
    return {std::log(static_cast<double>(domains + 2)),
            static_cast<double>(constraint.spread.max_skew - 1)};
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
