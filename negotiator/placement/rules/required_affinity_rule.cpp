#include <algorithm>

#include <fmt/format.h>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

// Admits only the hosts that share each key with a job that all the required terms pick.
class RequiredAffinityRule final : public Rule {
 public:
  RequiredAffinityRule(const Applicant& job, const Selector& companions,
                       std::span<const classad::Name> keys)
      : neighbours_(*job.matching.placement.neighbours()),
        circle_(neighbours_.circle(companions)),
        may_be_first_(job.is_picked_by(companions)) {
    for (const classad::Name key : keys) tallies_.push_back(&neighbours_.count(circle_, key));
  }

  Roles roles() override { return {.refuses = true}; }

  std::optional<Refusal> check_job() override {
    if (may_be_first_ || !is_alone({})) return std::nullopt;
    return Refusal::no_companion;
  }

  std::optional<Refusal> check(const Site& site) override {
    if (lacking_key(site.host) != nullptr) return Refusal::missing_key;
    if (lacking_companion(site) == nullptr || (may_be_first_ && is_alone(site.victims)))
      return std::nullopt;
    return Refusal::no_companion;
  }

  bool is_final(Refusal refusal) const override { return refusal == Refusal::missing_key; }
  Circle* lifted_by() const override { return &circle_; }

  Objection describe(Refusal refusal, SlotId host) override {
    if (refusal == Refusal::missing_key) {
      return {"affinity", fmt::format("its affinity is by {}, which the machine does not define",
                                      lacking_key(host)->domains->key.text())};
    }
    const std::string wanted = to_string(*circle_.selector);
    if (host == kNone)
      return {"affinity", fmt::format("it must run beside {}, and none is running", wanted)};
    return {"affinity", fmt::format("it must run in the same {} as {}",
                                    lacking_companion({host})->domains->key.text(), wanted)};
  }

 private:
  template <typename Test>
  const Tally* first_where(Test test) const {
    const auto found = std::ranges::find_if(tallies_, test);
    return found != tallies_.end() ? *found : nullptr;
  }

  const Tally* lacking_key(SlotId host) const {
    return first_where([&](const Tally* tally) { return !tally->counts_at(host); });
  }

  const Tally* lacking_companion(const Site& site) const {
    return first_where([&](const Tally* tally) {
      return tally->around(site.host) == neighbours_.part_of(*tally, site.victims);
    });
  }

  bool is_alone(Victims victims) const {
    return std::ranges::all_of(tallies_, [&](const Tally* tally) {
      return tally->total == neighbours_.part_of(*tally, victims);
    });
  }

  Neighbours& neighbours_;
  Circle& circle_;
  bool may_be_first_;
  std::vector<const Tally*> tallies_;
};

}  // namespace

void add_required_affinity_rule(const Applicant& job, RuleList& rules) {
  if (!job.profile.weight(config::RuleKind::affinity)) return;
  std::optional<Selector> companions;
  std::vector<classad::Name> keys;
  for (const AffinityTerm& term : job.terms.wishes.affinity) {
    if (term.repels || term.weight != 0) continue;
    const Selector selector = job.selector(term);
    companions = companions ? companions->both(selector) : selector;
    keys.push_back(term.key);
  }
  if (companions) rules.push_back({std::make_unique<RequiredAffinityRule>(job, *companions, keys)});
}

}  // namespace parley::negotiator
