#include <algorithm>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

// Prefers the machines that meet the most, by weight, of the job's MachinePreferences.
class MachinePreferenceRule final : public Rule {
 public:
  explicit MachinePreferenceRule(const Applicant& job)
      : matching_(job.matching), shape_(job.shape) {
    for (const MachinePreference& preference : job.terms.wishes.preferences) {
      preferences_.emplace_back(
          &matching_.memo.formula(preference.selector, Side::job, Meaning::truth),
          preference.weight);
    }
  }

  Roles roles() override { return {.scores = true}; }

  void score(std::span<const SlotId> hosts, std::span<std::int32_t> scores) override {
    std::ranges::fill(scores, 0);
    for (const auto& [truth, weight] : preferences_) {
      for (std::size_t i = 0; i < hosts.size(); ++i) {
        if (matching_.memo.get(*truth, shape_, matching_.states.tentative(hosts[i])) != 0)
          scores[i] += weight;
      }
    }
    const std::int32_t most = range_of(scores).max;
    rescale(scores, 0, most, [&](std::int64_t sum) { return most == 0 ? 0 : 100 * sum / most; });
  }

 private:
  Matching& matching_;
  ShapeId shape_;
  std::vector<std::pair<Formula*, std::int32_t>> preferences_;
};

}  // namespace

void add_machine_preference_rule(const Applicant& job, RuleList& rules) {
  const std::int32_t weight = job.profile.weight(config::RuleKind::machine_preference).value_or(0);
  if (weight == 0 || job.terms.wishes.preferences.empty()) return;
  rules.push_back({std::make_unique<MachinePreferenceRule>(job), weight});
}

}  // namespace parley::negotiator
