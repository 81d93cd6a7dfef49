#include <algorithm>

#include <fmt/format.h>

#include "negotiator/match/matching.h"
#include "negotiator/placement/opinions.h"

namespace parley::negotiator {
namespace {

// Refuses a domain that holds a job which this one shuns, or which shuns this one.
class AntiAffinityRule final : public Rule {
 public:
  explicit AntiAffinityRule(const Applicant& job)
      : neighbours_(*job.matching.placement.neighbours()), opinions_(job) {
    // A profile can switch the job's own terms off, but not those of its neighbours.
    if (!job.profile.weight(config::RuleKind::affinity)) return;
    for (const AffinityTerm& term : job.terms.wishes.affinity) {
      if (!term.repels || term.weight != 0) continue;
      Circle& shunned = neighbours_.circle(job.selector(term));
      bars_.push_back({&neighbours_.count(shunned, term.key), &shunned, Refusal::repelled});
    }
    own_bars_ = bars_.size();
  }

  Roles roles() override {
    bars_.resize(own_bars_);
    for (const Circle* circle : opinions_.current()) {
      for (const Tally& tally : circle->barring) bars_.push_back({&tally, circle, Refusal::barred});
    }
    return {.refuses = !bars_.empty()};
  }

  std::optional<Refusal> check(const Site& site) override {
    const Bar* bar = bar_at(site);
    return bar != nullptr ? std::optional(bar->refusal) : std::nullopt;
  }

  const void* cause_at(SlotId host) override { return bars_.size() > 1 ? bar_at({host}) : nullptr; }

  Objection describe(Refusal refusal, SlotId host) override {
    const Bar& bar = *bar_at({host});
    const std::string_view key = bar.tally->domains->key.text();
    if (refusal == Refusal::barred) {
      return {"anti-affinity", fmt::format("a job in the same {} will not run beside it", key)};
    }
    return {"anti-affinity", fmt::format("it will not run in the same {} as {}", key,
                                         to_string(*bar.circle->selector))};
  }

 private:
  struct Bar {
    const Tally* tally = nullptr;
    const Circle* circle = nullptr;
    Refusal refusal = Refusal::repelled;
  };

  const Bar* bar_at(const Site& site) const {
    for (const Bar& bar : bars_) {
      if (bar.tally->around(site.host) > neighbours_.part_of(*bar.tally, site.victims)) return &bar;
    }
    return nullptr;
  }

  Neighbours& neighbours_;
  Opinions opinions_;
  std::vector<Bar> bars_;  // the job's own come first
  std::size_t own_bars_ = 0;
};

}  // namespace

void add_anti_affinity_rule(const Applicant& job, RuleList& rules) {
  if (job.matching.placement.any_affinity())
    rules.push_back({std::make_unique<AntiAffinityRule>(job)});
}

}  // namespace parley::negotiator
