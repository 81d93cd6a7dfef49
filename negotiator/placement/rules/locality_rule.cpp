#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/format.h>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

// More than all other rules can give, so that the nearest level wins.
constexpr std::int32_t kLocalityWeight = 10'000'000;

// Keeps a job near the machines that it prefers, and lets it go further as it waits.
class LocalityRule final : public Rule {
 public:
  explicit LocalityRule(const Applicant& job) : terms_(job.terms) {
    Topology& topology = job.matching.placement.topology();
    for (const config::LocalityLevel& level : job.matching.policy.placement->levels) {
      Level& near = levels_.emplace_back(Level{&topology.domains(level.key)});
      for (const std::string& name : terms_.wishes.preferred_machines) {
        for (const SlotId host : topology.hosts_called(name))
          near.domains.insert(near.of->of[host]);
      }
      near.domains.erase(kNone);
    }
  }

  Roles roles() override { return {terms_.widest_level<levels_.size(), terms_.widest_level> 0}; }

  std::optional<Refusal> check(const Site& site) override {
    if (level_of(site.host) <= terms_.widest_level) return std::nullopt;
    return Refusal::too_far;
  }

  bool is_final(Refusal) const override { return true; }

  Objection describe(Refusal, SlotId) override {
    const std::string_view key = levels_[terms_.widest_level].of->key.text();
    if (levels_.front().domains.empty()) {
      return {"locality", fmt::format("it must stay in the same {} as its PreferredMachines, and "
                                      "none of those is in the pool",
                                      key)};
    }
    return {"locality",
            fmt::format("it must stay in the same {} as its PreferredMachines{}", key,
                        terms_.widens_at ? " until its delay is over" : ", by its LocalityLimit")};
  }

  void score(std::span<const SlotId> hosts, std::span<std::int32_t> scores) override {
    std::ranges::transform(hosts, scores.begin(), [&](SlotId host) {
      return static_cast<std::int32_t>(levels_.size() - level_of(host));
    });
  }

 private:
  struct Level {
    const Domains* of = nullptr;
    boost::unordered_flat_set<DomainId> domains;  // those with a preferred machine
  };

  std::size_t level_of(SlotId host) const {
    const auto holds = [&](const Level& level) {
      return level.domains.contains(level.of->of[host]);
    };
    return std::ranges::find_if(levels_, holds) - levels_.begin();
  }

  const Terms& terms_;
  std::vector<Level> levels_;
};

}  // namespace

void add_locality_rule(const Applicant& job, RuleList& rules) {
  if (job.terms.wishes.preferred_machines.empty()) return;
  rules.push_back({std::make_unique<LocalityRule>(job), kLocalityWeight});
}

}  // namespace parley::negotiator
