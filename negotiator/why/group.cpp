#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "negotiator/why/scene.h"

namespace parley::negotiator::why {
namespace {

using accountant::GroupShare;

const GroupShare& find_group(std::span<const GroupShare> groups, std::string_view name) {
  std::vector<std::string_view> names;
  for (const GroupShare& group : groups) {
    if (equal_ignoring_case(group.name, name)) return group;
    names.push_back(group.name);
  }
  const auto guess = nearest(name, names);
  throw Unknown(fmt::format(
      "there is no group {}; {}", name,
      guess ? fmt::format("did you mean {}?", *guess) : "GROUP_NAMES lists those that there are"));
}

bool lies_within(std::string_view group, const GroupShare& whole) {
  return whole.parent.empty() || equal_ignoring_case(group, whole.name) ||
         starts_with_ignoring_case(group, whole.name + ".");
}

std::vector<Holding> borrowers_outside(std::span<const GroupShare> groups,
                                       const GroupShare& whole) {
  std::vector<Holding> borrowers;
  for (const GroupShare& group : groups) {
    const double excess = group.own_usage - group.own_quota;
    if (excess > kTolerance && !lies_within(group.name, whole)) {
      borrowers.push_back({group.name, excess});
    }
  }
  std::ranges::stable_sort(borrowers, std::greater(), &Holding::weight);
  return borrowers;
}

std::optional<Bound> oversubscription(std::span<const GroupShare> groups, const GroupShare& one) {
  if (one.parent.empty()) return std::nullopt;
  Bound promised{.size = find_group(groups, one.parent).quota};
  for (const GroupShare& group : groups) {
    if (group.parent == one.parent) promised.used += group.quota;
  }
  return promised.used > promised.size + kTolerance ? std::optional(promised) : std::nullopt;
}

}  // namespace

GroupDiagnosis diagnose_group(const Inquiry& inquiry, std::string_view name) {
  const config::Policy& policy = inquiry.policy;
  const std::vector<GroupShare>& groups = inquiry.plan.cycle.groups;
  const GroupShare& share = find_group(groups, name);

  Backlogs backlogs;
  for (const Waiting& waiting : inquiry.plan.waiting) {
    if (!lies_within(policy.groups[policy.group_of(waiting.submitter)].name, share)) continue;
    for (const std::size_t place : waiting.jobs) {
      backlogs.add(waiting, inquiry.snapshot.jobs[place].id);
    }
  }
  return {.share = &share,
          .pool_size = groups.front().quota,
          .pool_usage = groups.front().usage,
          .backlogs = backlogs.longest_first(),
          .borrowers = borrowers_outside(groups, share),
          .oversubscribed = oversubscription(groups, share),
          .reclaims = policy.group_reclaim.value};
}

}  // namespace parley::negotiator::why
