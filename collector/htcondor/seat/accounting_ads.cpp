#include "collector/htcondor/seat/accounting_ads.h"

#include <fmt/format.h>

#include "collector/htcondor/seat/names.h"

namespace parley::seat {
namespace {

using classad::Ad;
using classad::Attribute;
using classad::Name;
using live::integer;
using live::real;
using live::text;

// What groups and submitters have alike.
struct AccountFigures {
  double real_priority = 0;
  double factor = 0;
  std::int64_t slots = 0;
  double usage = 0;
  double accumulated_seconds = 0;
};

Ad account_ad(const Balance& balance, const std::string& name, std::string_view group,
              const AccountFigures& figures) {
  const auto dated = balance.dates.find(name);
  Dates dates = dated != balance.dates.end() ? dated->second : Dates();
  if (figures.usage > 0) dates.last_used = balance.time();
  return Ad({{names().name, text(name)},
             {Name("AccountingGroup"), text(group)},
             {names().priority, real(figures.real_priority * figures.factor)},
             {names().priority_factor, real(figures.factor)},
             {Name("ResourcesUsed"), integer(figures.slots)},
             {Name("WeightedResourcesUsed"), real(figures.usage)},
             // Parley counts only weighted time.
             {Name("AccumulatedUsage"), real(figures.accumulated_seconds)},
             {names().weighted_accumulated_usage, real(figures.accumulated_seconds)},
             {names().begin_usage_time, integer(dates.first_used)},
             {names().last_usage_time, integer(dates.last_used)}});
}

void add_quota(Ad& ad, const accountant::GroupShare& share, const config::Group& group) {
  ad.set(names().is_accounting_group, live::truth(true));
  ad.set(Name("ConfigQuota"), real(share.configured_quota));
  ad.set(Name("EffectiveQuota"), real(share.own_quota));
  ad.set(names().subtree_quota, real(share.quota));
  ad.set(Name("HierWeightedResourcesUsed"), real(share.usage));
  ad.set(Name("SurplusPolicy"), text(group.autoregroup.value ? "regroup"
                                     : share.accept_surplus  ? "byquota"
                                                             : "no"));
}

void add_group_ads(const Balance& balance, std::span<const Holding> holdings, bool rolled_up,
                   std::vector<Ad>& ads) {
  const config::Policy& policy = *balance.policy;
  const std::vector<accountant::GroupShare>& shares = balance.accounts.groups;
  std::map<std::string_view, std::int64_t> slots;
  for (const Holding& holding : holdings) {
    config::GroupId id = policy.group_of(holding.submitter);
    ++slots[policy.groups[id].name];
    while (rolled_up && id != config::kRootGroup) {
      id = policy.groups[id].parent;
      ++slots[policy.groups[id].name];
    }
  }
  std::map<std::string_view, double> seconds_below, demand_below;
  for (std::size_t i = 0; !rolled_up && i < shares.size(); ++i) {
    seconds_below[shares[i].parent] += balance.accounts.group_standings[i].accumulated_seconds;
    demand_below[shares[i].parent] += shares[i].demand;
  }
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const accountant::GroupShare& share = shares[i];
    const accountant::GroupStanding& standing = balance.accounts.group_standings[i];
    const config::Group& group = policy.groups[policy.group_of(share.name + ".member")];
    // A priority of 0 is how readers tell figures that are rolled up.
    const AccountFigures figures{
        rolled_up ? 0 : std::max(accountant::kBestPriority, standing.own_past_usage),
        group.priority_factor.value.value_or(policy.default_factor.value), slots[share.name],
        rolled_up ? share.usage : share.own_usage,
        std::max(0.0, standing.accumulated_seconds - seconds_below[share.name])};
    Ad& ad = ads.emplace_back(
        account_ad(balance, share.name, share.parent.empty() ? share.name : share.parent, figures));
    add_quota(ad, share, group);
    const double waiting = std::max(0.0, share.demand - demand_below[share.name]);
    ad.set(Name("Requested"), real(figures.usage + waiting));
  }
}

std::int64_t whole(double weight) { return static_cast<std::int64_t>(std::min(weight, 2e9)); }

}  // namespace

std::vector<Ad> accounting_ads(const Balance& balance, std::span<const Holding> holdings,
                               GroupFigures figures) {
  std::vector<Ad> ads;
  add_group_ads(balance, holdings, figures == GroupFigures::rolled_up, ads);
  std::map<std::string_view, std::int64_t> slots;
  for (const Holding& holding : holdings) ++slots[holding.submitter];
  for (const accountant::SubmitterAccount& one : balance.accounts.submitters) {
    const accountant::SubmitterStanding& standing = one.standing;
    Ad& ad = ads.emplace_back(
        account_ad(balance, one.name, one.group,
                   {standing.real_priority, one.factor.value_or(1), slots[one.name], standing.usage,
                    standing.accumulated_seconds}));
    ad.set(names().is_accounting_group, live::truth(false));
    ad.set(names().floor, integer(whole(standing.floor)));
    ad.set(names().ceiling, integer(whole(standing.ceiling.value_or(-1))));
  }
  return ads;
}

Ad priority_reply(const Balance& balance, std::span<const Holding> holdings, GroupFigures figures) {
  std::vector<Attribute> all;
  std::int64_t number = 0;
  for (const Ad& entry : accounting_ads(balance, holdings, figures)) {
    ++number;
    for (const auto& [name, expr] : entry.own()) {
      all.push_back({Name(fmt::format("{}{}", name.text(), number)), expr});
    }
  }
  all.push_back({Name("NumSubmittors"), integer(number)});
  all.push_back({names().last_update, integer(balance.time())});
  for (const accountant::LimitUse& limit : balance.accounts.limits) {
    std::string name = "ConcurrencyLimit_" + limit.name;
    const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0; };
    std::ranges::replace_if(name, is_odd, '_');
    all.push_back({Name(name), real(limit.used)});
  }
  return Ad(std::move(all));
}

Ad holdings_reply(std::span<const Holding> holdings, std::string_view submitter) {
  std::vector<Attribute> all;
  for (const Holding& holding : holdings) {
    if (holding.submitter != submitter) continue;
    const std::size_t number = all.size() / 2 + 1;
    all.push_back({Name(fmt::format("Name{}", number)), text(holding.slot)});
    all.push_back({Name(fmt::format("StartTime{}", number)), integer(holding.since)});
  }
  return Ad(std::move(all));
}

}  // namespace parley::seat
