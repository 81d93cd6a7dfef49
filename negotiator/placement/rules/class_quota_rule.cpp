#include <fmt/format.h>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

// Keeps the running jobs of some classes within one cap of one class quota.
class ClassQuotaRule final : public Rule {
 public:
  ClassQuotaRule(const Applicant& job, std::size_t quota, std::size_t cap)
      : classes_(*job.matching.placement.classes()),
        quota_(job.matching.policy.placement->class_quotas[quota]),
        quota_id_(quota),
        cap_(cap),
        request_(classes_.request(ShapeAd(job.matching.shapes, job.shape), quota_.caps[cap])) {}

  Roles roles() override { return {.refuses = request_ > 0}; }

  std::optional<Refusal> check_job() override { return check({}); }

  std::optional<Refusal> check(const Site& site) override {
    const double used = classes_.used(quota_id_, cap_, {});
    const double rise = request_ + classes_.used(quota_id_, cap_, site.victims) - used;
    if (!breaks(quota_.caps[cap_].most, used, rise)) return std::nullopt;
    return Refusal::class_quota;
  }

  Objection describe(Refusal, SlotId) override {
    const config::ClassQuota::Cap& cap = quota_.caps[cap_];
    return {"class-quota",
            fmt::format("the class quota {} limits {} to {:g}, with {:g} in use, and it needs {:g}",
                        quota_.name, cap.resource ? cap.resource->text() : "jobs", cap.most,
                        classes_.used(quota_id_, cap_, {}), request_)};
  }

 private:
  Classes& classes_;
  const config::ClassQuota& quota_;
  std::size_t quota_id_;
  std::size_t cap_;
  double request_;
};

}  // namespace

void add_class_quota_rules(const Applicant& job, RuleList& rules) {
  const std::vector<config::ClassQuota>& quotas = job.matching.policy.placement->class_quotas;
  for (std::size_t quota = 0; quota < quotas.size(); ++quota) {
    if (!job.matching.placement.classes()->is_covered(quotas[quota], &job.terms, job.group))
      continue;
    for (std::size_t cap = 0; cap < quotas[quota].caps.size(); ++cap) {
      rules.push_back({std::make_unique<ClassQuotaRule>(job, quota, cap)});
    }
  }
}

}  // namespace parley::negotiator
