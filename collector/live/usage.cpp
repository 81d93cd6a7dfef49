#include "collector/live/usage.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "classad/support/text.h"

namespace parley::live {
namespace {

using accountant::GroupStanding;

// Rounding must not leave a trace of usage, to be charged for ever.
void shift(double& figure, double by) { figure = figure + by < 1e-9 ? 0 : figure + by; }

// Visits (standing, whether it is the submitter's own group), up to the root.
void for_each_group_above(accountant::Standings& standings, const config::Policy& policy,
                          const std::string& submitter, const auto& visit) {
  const config::GroupId own = policy.group_of(submitter);
  for (config::GroupId id = own;; id = policy.groups[id].parent) {
    visit(standings.groups[to_lower(policy.groups[id].name)], id == own);
    if (id == config::kRootGroup) return;
  }
}

void set_term(std::optional<double>& term, const std::optional<std::optional<double>>& given,
              std::string_view name, double least) {
  if (!given) return;
  if (given->value_or(least) < least) throw Error(fmt::format("a {} is {} or more", name, least));
  term = *given;
}

}  // namespace

Usage::Usage(accountant::Standings standings, const accountant::Accounts& stored)
    : last_cycle(stored.cycle ? stored.cycle->number : 0),
      standings_(std::move(standings)),
      shares_{.groups = stored.groups, .limits = stored.limits} {
  for (const auto& one : stored.submitters) {
    shares_.submitters.push_back({one.name, one.group, one.demand});
  }
}

accountant::Cycle Usage::shares() const {
  accountant::Cycle shares = shares_;
  shares.time = standings_.time.value_or(0);
  for (accountant::GroupShare& group : shares.groups) {
    const auto standing = standings_.groups.find(to_lower(group.name));
    if (standing == standings_.groups.end()) continue;
    group.usage = standing->second.usage;
    group.own_usage = standing->second.own_usage;
  }
  // The ledger takes whoever is not listed to have no usage.
  for (auto& one : shares.submitters) one.usage = standings_.submitters.at(one.name).usage;
  return shares;
}

accountant::Accounts Usage::accounts(const config::Policy& policy, std::int64_t now) const {
  accountant::Standings standings = standings_;
  accountant::advance(standings, policy, now);
  accountant::Cycle last = shares();
  accountant::Accounts accounts{.cycle = accountant::CycleStamp{last_cycle, now},
                                .groups = std::move(last.groups),
                                .limits = std::move(last.limits)};
  std::map<std::string_view, double> demand;
  for (const auto& one : last.submitters) demand[one.name] = one.demand;
  for (const auto& [name, standing] : standings.submitters) {
    accounts.submitters.push_back({name, standing, policy.groups[policy.group_of(name)].name,
                                   demand[name],
                                   standing.factor.value_or(policy.factor_for(name))});
  }
  for (const accountant::GroupShare& group : accounts.groups) {
    accounts.group_standings.push_back(standings.groups[to_lower(group.name)]);
  }
  return accounts;
}

bool Usage::has_figures_of(const Usage& other) const {
  const auto same = [](const accountant::SubmitterShare& a, const accountant::SubmitterShare& b) {
    return a.name == b.name && a.demand == b.demand && a.usage == b.usage;
  };
  return shares_.groups == other.shares_.groups && shares_.limits == other.shares_.limits &&
         std::ranges::equal(shares_.submitters, other.shares_.submitters, same);
}

void Usage::advance(const config::Policy& policy, std::int64_t now) {
  accountant::advance(standings_, policy, now);
}

void Usage::skip(std::int64_t seconds) {
  if (standings_.time) *standings_.time += seconds;
}

void Usage::add(const config::Policy& policy, const std::string& submitter, double weight) {
  added_[submitter] += weight;
  shift(standings_.submitters[submitter].usage, weight);
  for_each_group_above(standings_, policy, submitter, [&](GroupStanding& group, bool own) {
    shift(group.usage, weight);
    if (own) shift(group.own_usage, weight);
  });
}

// Decay is linear in usage, so one claim's part can be taken out by itself.
void Usage::refund(const config::Policy& policy, const std::string& submitter, double weight,
                   std::int64_t since) {
  const auto seconds = static_cast<double>(standings_.time.value_or(since) - since);
  if (seconds <= 0) return;
  accountant::SubmitterStanding& standing = standings_.submitters[submitter];
  weight = std::min(weight, standing.usage);
  const double part = weight * (1 - std::exp2(-seconds / policy.priority_halflife.value));
  standing.real_priority = std::max(accountant::kBestPriority, standing.real_priority - part);
  shift(standing.accumulated_seconds, -weight * seconds);
  for_each_group_above(standings_, policy, submitter, [&](GroupStanding& group, bool own) {
    shift(group.accumulated_seconds, -weight * seconds);
    shift(group.past_usage, -part);
    if (own) shift(group.own_past_usage, -part);
  });
}

accountant::SubmitterStanding& Usage::terms(const std::string& submitter) {
  return standings_.submitters[submitter];
}

void Usage::set_terms(const std::string& submitter, const Terms& terms) {
  accountant::SubmitterStanding& standing = standings_.submitters[submitter];
  std::optional<double> floor = standing.floor;
  set_term(standing.factor, terms.factor, "factor", 1);
  set_term(floor, terms.floor, "floor", 0);
  set_term(standing.ceiling, terms.ceiling, "ceiling", 0);
  standing.floor = floor.value_or(0);
}

void Usage::amend(const std::function<void(accountant::Standings&)>& change) {
  change(standings_);
  std::erase_if(shares_.submitters,
                [this](const auto& one) { return !standings_.submitters.contains(one.name); });
}

void Usage::settle(const config::Policy& policy, const accountant::Cycle& cycle) {
  shares_ = {.groups = cycle.groups, .submitters = cycle.submitters, .limits = cycle.limits};
  accountant::settle(standings_, cycle);
  for (const auto& [submitter, weight] : std::exchange(added_, {})) add(policy, submitter, weight);
}

}  // namespace parley::live
