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

  Roles roles() override { return {.refuses = true}; }

  std::optional<Refusal> check(const Site& site) override {
    const HeldHost* hold = held_.on(site.host);
    if (hold == nullptr || is_for_us(*hold) || ends_in_time(*hold)) return std::nullopt;
    return Refusal::held;
  }

  bool is_final(Refusal) const override { return true; }

  Reason reason() const override { return Reason::reserved; }
  const void* cause_at(SlotId host) override {
    return held_.on(host)->ready_at ? held_.on(host) : nullptr;
  }

  Objection describe(Refusal, SlotId host) override {
    const HeldHost& hold = *held_.on(host);
    std::string text = "the room is held for a wider job that comes before it";
    if (hold.ready_at) {
      text += fmt::format("; with a MaxRuntime of {:.0f} s or less it could run there",
                          *hold.ready_at - static_cast<double>(matching_.now));
    }
    return {"hold", std::move(text)};
  }

 private:
  bool is_for_us(const HeldHost& hold) const {
    return std::ranges::binary_search(matching_.shapes[shape_].waiting(), hold.job);
  }

  bool ends_in_time(const HeldHost& hold) {
    if (!hold.ready_at) return false;
    if (!runtime_) runtime_ = declared_runtime(matching_, shape_).value_or(kInfinity);
    return static_cast<double>(matching_.now) + *runtime_ <= *hold.ready_at;
  }

  Matching& matching_;
  const HeldRoom& held_;
  ShapeId shape_;
  std::optional<double> runtime_;
};

}  // namespace

void add_hold_rule(const Applicant& job, RuleList& rules) {
  Placement& placement = job.matching.placement;
  if (!placement.held().any() || job.terms.critical) return;
  if (placement.booked().find(job.terms.booking, job.group) != nullptr) return;
  rules.push_back({std::make_unique<HoldRule>(job)});
}

}  // namespace parley::negotiator
