#include <algorithm>

#include "negotiator/match/matching.h"
#include "negotiator/placement/opinions.h"

namespace parley::negotiator {
namespace {

// Prefers the domains whose jobs this one likes, or that like this one.
class PreferredAffinityRule final : public Rule {
 public:
  explicit PreferredAffinityRule(const Applicant& job) : opinions_(job) {
    Neighbours& neighbours = *job.matching.placement.neighbours();
    for (const AffinityTerm& term : job.terms.wishes.affinity) {
      if (term.weight == 0) continue;
      pulls_.push_back({&neighbours.count(neighbours.circle(job.selector(term)), term.key),
                        term.repels ? -term.weight : term.weight});
    }
    own_pulls_ = pulls_.size();
  }

  Roles roles() override {
    pulls_.resize(own_pulls_);
    for (const Circle* circle : opinions_.current()) {
      for (const Tally& tally : circle->drawing) pulls_.push_back({&tally, 1});
    }
    const auto is_felt = [](const Pull& pull) { return !pull.tally->sums.empty(); };
    return {.scores = std::ranges::any_of(pulls_, is_felt)};
  }

  void score(std::span<const SlotId> hosts, std::span<std::int32_t> scores) override {
    std::ranges::fill(scores, 0);
    // Many pulls may share a key, and each key costs a walk over the hosts.
    std::vector<Pull> left = pulls_;
    while (!left.empty()) {
      const Domains& domains = *left.front().tally->domains;
      // One more domain stands for having none, so that the walk has no branch.
      const auto nowhere = static_cast<DomainId>(domains.values.size());
      std::vector<std::int32_t> sums(nowhere + 1);
      std::erase_if(left, [&](const Pull& pull) {
        if (pull.tally->domains != &domains) return false;
        for (const auto& [domain, sum] : pull.tally->sums) sums[domain] += pull.weight * sum;
        return true;
      });
      const DomainId* domain_of = domains.of.data();
      for (std::size_t i = 0; i < hosts.size(); ++i)
        scores[i] += sums[std::min(domain_of[hosts[i]], nowhere)];
    }
    const auto range = range_of(scores);
    rescale(scores, range.min, range.max, [&](std::int64_t raw) {
      return range.min == range.max
                 ? 0
                 : 100 * (raw - range.min) / (std::int64_t{range.max} - range.min);
    });
  }

 private:
  struct Pull {
    const Tally* tally = nullptr;
    std::int32_t weight = 0;
  };

  Opinions opinions_;
  std::vector<Pull> pulls_;  // the job's own come first
  std::size_t own_pulls_ = 0;
};

}  // namespace

void add_preferred_affinity_rule(const Applicant& job, RuleList& rules) {
  const std::int32_t weight = job.profile.weight(config::RuleKind::affinity).value_or(0);
  if (weight == 0 || !job.matching.placement.any_affinity()) return;
  rules.push_back({std::make_unique<PreferredAffinityRule>(job), weight});
}

}  // namespace parley::negotiator
