#include "negotiator/unknown_attributes.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/support/text.h"
#include "negotiator/match/ads.h"

namespace parley::negotiator {
namespace {

using classad::Name;
using Names = std::vector<Name>;

// HTCondor defines these only at times, such as while a slot is claimed, so a sound policy may read
// them in a snapshot that has none.
constexpr std::string_view kOccasionalAttributes =
    "AccountingGroup AcctGroup AcctGroupUser ConcurrencyLimits Cpus CurrentRank CurrentTime "
    "DynamicSlot EnteredCurrentActivity EnteredCurrentState GPUs JobId JobStart JobUniverse KFlops "
    "LastHeardFrom Memory Mips NiceUser Offline PartitionableSlot Rank RemoteOwner RemoteUser "
    "RequestGPUs RetirementTimeRemaining SlotID SlotWeight TotalClaimRunTime TotalJobRunTime";
constexpr std::string_view kGroupSortAttributes =
    "AccountingGroup CurrentTime GroupQuota GroupResourcesAllocated GroupResourcesInUse";

Names names_in(std::string_view list) {
  Names names;
  for (const std::string_view word : split_list(list)) names.emplace_back(word);
  return names;
}

void add_names_of_nested_ads(const classad::Expr& expr, Names& names) {
  if (const auto* record = expr.as<classad::Record>()) {
    for (const auto& attribute : record->ad.attributes()) names.push_back(attribute.name);
  }
  classad::for_each_child(expr, [&](const auto& child) { add_names_of_nested_ads(child, names); });
}

template <typename T>
void check_setting(const config::Setting<T>& setting, const Names& defined, Warnings& warnings) {
  const std::optional<classad::Expr> expr = setting.value;
  if (!expr) return;
  Names passed;
  add_names_of_nested_ads(*expr, passed);
  classad::for_each_reference(*expr, [&](Name name) {
    if (std::ranges::count(defined, name) + std::ranges::count(passed, name) > 0) return;
    passed.push_back(name);
    std::vector<std::string_view> candidates(defined.size());
    std::ranges::transform(defined, candidates.begin(), &Name::text);
    const auto guess = nearest(name.text(), candidates);
    warnings.push_back(
        {setting.where,
         fmt::format("{} reads {}, which no ad and no policy defines{}", setting.knob, name.text(),
                     guess ? fmt::format("; did you mean {}?", *guess) : ", so it is undefined")});
  });
}

}  // namespace

void warn_of_unknown_attributes(const config::Policy& policy, const Pool& pool,
                                Warnings& warnings) {
  check_setting(policy.group_sort, names_in(kGroupSortAttributes), warnings);
  if (pool.machine_names.empty() || pool.job_names.empty()) return;

  Names defined = names_in(kOccasionalAttributes);
  for (const Names& more : {Ads::added_names(), pool.machine_names, pool.job_names}) {
    defined.insert(defined.end(), more.begin(), more.end());
  }
  for (const auto* setting : {&policy.slot_weight, &policy.pre_job_rank, &policy.post_job_rank,
                              &policy.preemption_rank, &policy.preemption_requirements}) {
    check_setting(*setting, defined, warnings);
  }
  for (const auto* setting :
       {&policy.slot_constraint, &policy.pool_size_constraint, &policy.job_constraint}) {
    check_setting(*setting, defined, warnings);
  }
}

}  // namespace parley::negotiator
