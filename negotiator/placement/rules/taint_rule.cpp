#include <algorithm>

#include <fmt/format.h>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

// A job that started under this taint would be evicted at once. Null if there is none.
const Taint* outstayed_taint(std::span<const Taint> taints, std::span<const Toleration> tolerations,
                             std::int64_t now) {
  const std::optional<TaintDeadline> deadline = taint_deadline(taints, tolerations, now);
  return deadline && deadline->time <= now ? &*std::ranges::find(taints, deadline->taint) : nullptr;
}

// Keeps a job off the machines whose taints it does not tolerate, or would rather it kept off.
class TaintRule final : public Rule {
 public:
  TaintRule(const Topology& topology, std::span<const Toleration> tolerations, std::int64_t now)
      : topology_(topology) {
    for (const std::vector<Taint>& taints : topology.taint_sets()) {
      const Taint* untolerated = blocking_taint(taints, tolerations);
      outstayed_.push_back(untolerated == nullptr);
      blocking_.push_back(untolerated != nullptr ? untolerated
                                                 : outstayed_taint(taints, tolerations, now));
      unwelcome_.push_back(
          static_cast<std::int32_t>(std::ranges::count_if(taints, [&](const Taint& taint) {
            return taint.effect == Effect::prefer_no_schedule && !tolerates(tolerations, taint);
          })));
      roles_.refuses = roles_.refuses || blocking_.back() != nullptr;
      roles_.scores = roles_.scores || unwelcome_.back() > 0;
    }
  }

  Roles roles() override { return roles_; }

  std::optional<Refusal> check(const Site& site) override {
    if (blocking_[topology_.taint_set_of(site.host)] == nullptr) return std::nullopt;
    return Refusal::untolerated_taint;
  }

  bool is_final(Refusal) const override { return true; }

  const void* cause_at(SlotId host) override { return blocking_[topology_.taint_set_of(host)]; }

  Objection describe(Refusal, SlotId host) override {
    const std::uint32_t set = topology_.taint_set_of(host);
    const std::string taint = to_string(*blocking_[set]);
    return {"taints", outstayed_[set]
                          ? fmt::format("its toleration of the taint {} has run out", taint)
                          : fmt::format("it does not tolerate the taint {}", taint)};
  }

  void score(std::span<const SlotId> hosts, std::span<std::int32_t> scores) override {
    std::ranges::transform(hosts, scores.begin(),
                           [&](SlotId host) { return unwelcome_[topology_.taint_set_of(host)]; });
    const std::int32_t most = range_of(scores).max;
    rescale(scores, 0, most,
            [&](std::int64_t count) { return most == 0 ? 100 : 100 - 100 * count / most; });
  }

 private:
  const Topology& topology_;
  std::vector<const Taint*> blocking_;  // These three are by set of taints.
  std::vector<bool> outstayed_;         // whether what blocks, if anything, was once tolerated
  std::vector<std::int32_t> unwelcome_;
  Roles roles_;
};

}  // namespace

void add_taint_rule(const Applicant& job, RuleList& rules) {
  const auto weight = job.profile.weight(config::RuleKind::taints);
  const Topology& topology = job.matching.placement.topology();
  if (!weight || !topology.any_taints()) return;
  rules.push_back(
      {std::make_unique<TaintRule>(topology, job.terms.wishes.tolerations, job.matching.now),
       *weight});
}

}  // namespace parley::negotiator
