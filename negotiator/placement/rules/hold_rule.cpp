#include <algorithm>

#include <fmt/format.h>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

// Keeps a job off the machines that are held for others, unless it would end in time.
class HoldRule final : public Rule {
 public:
  explicit HoldRule(const Applicant& job)
      : matching_(job.matching), held_(job.matching.placement.held()), shape_(job.shape) {}

  Roles roles() override {
    takes_kept_quota_ = takes_kept_quota();
    return {.refuses = true};
  }

  std::optional<Refusal> check_job() override {
    return takes_kept_quota_ ? std::optional(Refusal::held_quota) : std::nullopt;
  }

  std::optional<Refusal> check(const Site& site) override {
    if (takes_kept_quota_) return Refusal::held_quota;
    const HeldHost* hold = held_.on(site.host);
    if (hold == nullptr || is_for_us(*hold) || (hold->ready_at && ends_by(*hold->ready_at)))
      return std::nullopt;
    return Refusal::held;
  }

  bool is_final(Refusal refusal) const override { return refusal == Refusal::held; }

  Reason reason() const override { return Reason::reserved; }
  const void* cause_at(SlotId host) override {
    return !takes_kept_quota_ && held_.on(host)->ready_at ? held_.on(host) : nullptr;
  }

  Objection describe(Refusal refusal, SlotId host) override {
    if (refusal == Refusal::held_quota) {
      return {"hold", "the rest of its group's quota is held for a wider job that comes before it"};
    }
    const HeldHost& hold = *held_.on(host);
    std::string text = "the room is held for a wider job that comes before it";
    if (hold.ready_at) {
      text += fmt::format("; with a MaxRuntime of {:.0f} s or less it could run there",
                          *hold.ready_at - static_cast<double>(matching_.now));
    }
    return {"hold", std::move(text)};
  }

 private:
  bool is_for_us(const HeldHost& hold) const { return matching_.shapes[shape_].sample == hold.job; }

  // Where the quota is full with no hold at all, that is the better reason.
  bool takes_kept_quota() {
    const Shares& shares = matching_.shares;
    for (BranchId id = shares.account(matching_.shapes[shape_].submitter).branch; id != kRootBranch;
         id = shares.branch(id).parent) {
      const KeptQuota kept = held_.kept_in(id);
      if (kept.weight == 0) continue;
      const Branch& branch = shares.branch(id);
      const double cost = matching_.pricing.least_piece_cost(shape_);
      if (breaks(branch.quota, branch.usage + kept.weight, cost) &&
          !breaks(branch.quota, branch.usage, cost) && !ends_by(kept.needed_at)) {
        return std::ranges::none_of(held_.all(),
                                    [&](const HeldHost& hold) { return is_for_us(hold); });
      }
    }
    return false;
  }

  bool ends_by(double time) {
    if (time <= static_cast<double>(matching_.now)) return false;
    if (!runtime_) runtime_ = declared_runtime(matching_, shape_).value_or(kInfinity);
    return static_cast<double>(matching_.now) + *runtime_ <= time;
  }

  Matching& matching_;
  HeldRoom& held_;
  ShapeId shape_;
  std::optional<double> runtime_;
  bool takes_kept_quota_ = false;
};

}  // namespace

void add_hold_rule(const Applicant& job, RuleList& rules) {
  Placement& placement = job.matching.placement;
  if (!placement.held().any() || job.terms.critical) return;
  if (placement.booked().find(job.terms.booking, job.group) != nullptr) return;
  rules.push_back({std::make_unique<HoldRule>(job)});
}

}  // namespace parley::negotiator
