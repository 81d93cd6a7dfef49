#include "config/check/tree.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "config/groups.h"

namespace parley::config {
namespace {

constexpr double kQuotaTolerance = 1e-9;

std::string some_of(std::span<const std::string_view> names) {
  constexpr std::size_t kMostNamed = 5;
  if (names.size() <= kMostNamed) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.first(kMostNamed), ", "),
                     names.size() - kMostNamed);
}

bool may_pass_quota(const Group& group) {
  return group.accept_surplus.value || group.autoregroup.value;
}

// The children of one group that have one kind of quota.
struct QuotaSum {
  double sum = 0;
  std::vector<std::string_view> names;
  Location last;  // of their knobs

  void add(const Group& group) {
    sum += group.quota.value;
    names.emplace_back(group.name);
    if (group.quota.where.line >= last.line) last = group.quota.where;
  }
};

class TreeChecker {
 public:
  TreeChecker(const Reading& reading, const Setting<std::string>& list,
              const std::optional<PoolFigures>& pool, Findings& findings)
      : reading_(reading),
        policy_(*reading.policy),
        list_(list),
        pool_(pool),
        findings_(findings) {}

  void check() {
    check_parents();
    for (GroupId id = 0; id < policy_.groups.size(); ++id) {
      check_missing_quotas(policy_.groups[id]);
      check_sums(id);
      if (id == kRootGroup) continue;
      check_size(id);
      check_inheritance(policy_.groups[id]);
    }
  }

 private:
  void check_parents() {
    for (const std::string_view name : split_list(list_.value)) {
      const std::size_t dot = name.rfind('.');
      if (dot == std::string_view::npos || find_group(policy_.groups, name)) continue;
      std::size_t end = name.find('.');
      while (find_group(policy_.groups, name.substr(0, end))) end = name.find('.', end + 1);
      findings_.push_back({Severity::error, "missing-parent", list_.where,
                           fmt::format("{} is ignored, since its parent {} is not a group", name,
                                       name.substr(0, dot)),
                           fmt::format("add {} to {}", name.substr(0, end), list_.knob)});
    }
  }

  bool has_invalid_quota(const Group& group) const {
    return reading_.is_set_aside("GROUP_QUOTA_" + group.name) ||
           reading_.is_set_aside("GROUP_QUOTA_DYNAMIC_" + group.name);
  }

  void check_missing_quotas(const Group& parent) {
    for (const bool runs : {false, true}) {
      std::vector<std::string_view> names;
      for (const GroupId id : parent.children) {
        const Group& child = policy_.groups[id];
        if (child.quota_kind != QuotaKind::none || has_invalid_quota(child)) continue;
        if (may_pass_quota(child) == runs) names.emplace_back(child.name);
      }
      if (names.empty()) continue;
      const bool one = names.size() == 1;
      findings_.push_back(
          {runs ? Severity::note : Severity::warning, "no-quota", list_.where,
           fmt::format(
               "{} {} no quota{} jobs {}", some_of(names), one ? "has" : "have",
               fmt::format("{}, so {}", runs ? "" : " and no surplus", one ? "its" : "their"),
               runs ? "get only what others leave" : "never run"),
           fmt::format("set GROUP_QUOTA_{0} or GROUP_QUOTA_DYNAMIC_{0}",
                       one ? names[0] : "<group>")});
    }
  }

  // Without the pool, a fraction's size is not known.
  std::optional<double> quota_of(GroupId id) const {
    const Group& group = policy_.groups[id];
    if (has_invalid_quota(group)) return std::nullopt;
    if (pool_) return pool_->quotas[id];
    if (id == kRootGroup || group.quota_kind == QuotaKind::fraction) return std::nullopt;
    return group.quota.value;
  }

  void check_sums(GroupId id) {
    const Group& parent = policy_.groups[id];
    QuotaSum fixed;
    QuotaSum fractions;
    for (const GroupId child : parent.children) {
      const Group& group = policy_.groups[child];
      if (group.quota.value > 0)
        (group.quota_kind == QuotaKind::fixed ? fixed : fractions).add(group);
    }
    const std::string owner = id == kRootGroup ? "the pool" : parent.name;
    if (fractions.sum > 1 + kQuotaTolerance) {
      findings_.push_back({Severity::warning, "oversubscribed", fractions.last,
                           fmt::format("the dynamic quotas of {} sum to {:.10g} of {}, so each is "
                                       "scaled down",
                                       some_of(fractions.names), fractions.sum, owner),
                           "make them sum to 1 or less"});
    }
    const std::optional<double> quota = quota_of(id);
    if (!quota) return;
    if (fixed.sum > *quota + kQuotaTolerance) report_excess(fixed, owner, *quota);
    if (!fractions.names.empty() && fixed.sum >= *quota - kQuotaTolerance) {
      findings_.push_back({Severity::warning, "nothing-left", fractions.last,
                           fmt::format("the dynamic quota of {} comes to 0, since {} has {}",
                                       some_of(fractions.names), owner,
                                       *quota > 0 ? "promised all in static quotas" : "none"),
                           *quota > 0 ? "lower the static quotas, or make them dynamic"
                                      : fmt::format("give {} a quota", owner)});
    }
  }

  void report_excess(const QuotaSum& fixed, std::string_view owner, double quota) {
    findings_.push_back(
        {Severity::warning, "oversubscribed", fixed.last,
         fmt::format("the static quotas of {} sum to {:g}, but {} has {:g}, so {}",
                     some_of(fixed.names), fixed.sum, owner, quota,
                     policy_.allow_oversubscription.value ? "not all can be met at once"
                                                          : "each is scaled down"),
         fmt::format("lower them by {:g} in all, or use dynamic quotas", fixed.sum - quota)});
  }

  void check_size(GroupId id) {
    const Group& group = policy_.groups[id];
    const double quota = quota_of(id).value_or(0);
    const double lightest = pool_ ? pool_->lightest.value_or(-1) : -1;  // negative if unknown
    if (quota <= kQuotaTolerance) return;
    if (group.quota_kind == QuotaKind::fixed &&
        group.quota.value < (lightest < 0 ? 1 : std::min(1.0, lightest))) {
      findings_.push_back({Severity::warning, "small-quota", group.quota.where,
                           fmt::format("{} is a weight of {:g}, not a share of the pool",
                                       group.quota.knob, group.quota.value),
                           fmt::format("for a share, set GROUP_QUOTA_DYNAMIC_{}", group.name)});
    } else if (quota < lightest - kQuotaTolerance) {
      const bool runs = may_pass_quota(group);
      findings_.push_back(
          {runs ? Severity::note : Severity::warning, "small-quota", group.quota.where,
           fmt::format("{} has a quota of {:g}, but the smallest slot weighs {:g}, so its jobs {}",
                       group.name, quota, lightest,
                       runs ? "get only what others leave" : "never run"),
           fmt::format("raise it to {:g} or more{}", lightest,
                       runs ? "" : fmt::format(", or set GROUP_ACCEPT_SURPLUS_{}", group.name))});
    }
  }

  void check_inheritance(const Group& group) {
    std::vector<std::string_view> without_factor;
    std::vector<std::string_view> capped;
    for (const GroupId id : group.children) {
      const Group& child = policy_.groups[id];
      if (!child.priority_factor.value) without_factor.emplace_back(child.name);
      if (child.accept_surplus.knob == "GROUP_ACCEPT_SURPLUS" && !child.accept_surplus.value) {
        capped.emplace_back(child.name);
      }
    }
    const auto report = [&](const auto& setting, std::span<const std::string_view> children) {
      if (children.empty()) return;
      findings_.push_back(
          {Severity::note, "not-inherited", setting.where,
           fmt::format("{} does not pass down to {}", setting.knob, some_of(children)),
           "set it for each subgroup that should have it"});
    };
    const double usual = policy_.default_factor.value;
    if (group.priority_factor.value.value_or(usual) != usual) {
      report(group.priority_factor, without_factor);
    }
    if (group.accept_surplus.value) report(group.accept_surplus, capped);
  }

  const Reading& reading_;
  const Policy& policy_;
  const Setting<std::string>& list_;
  const std::optional<PoolFigures>& pool_;
  Findings& findings_;
};

}  // namespace

void check_tree(const Reading& reading, const Setting<std::string>& list,
                const std::optional<PoolFigures>& pool, Findings& findings) {
  TreeChecker(reading, list, pool, findings).check();
}

}  // namespace parley::config
