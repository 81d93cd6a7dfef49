#include "tests/negotiator/oracle/shares.h"

#include <algorithm>
#include <cmath>

#include "classad/support/text.h"

namespace parley::negotiator::oracle {
namespace {

using config::kRootGroup;
using config::QuotaKind;

// Figures that differ only by rounding are equal.
int compare_figures(double a, double b) {
  if (std::abs(a - b) <= 1e-13 + 1e-12 * std::max(std::abs(a), std::abs(b))) return 0;
  return a < b ? -1 : 1;
}

bool breaks(double before, double after, double bound) {
  return after > before + kSlack && after > bound + kSlack;
}

double amount_of(const Amounts& amounts, const std::string& name) {
  return amounts.contains(name) ? amounts.at(name) : 0;
}

}  // namespace

Shares::Shares(const Pool& pool)
    : pool_(&pool),
      quota_(pool.policy.groups.size()),
      own_quota_(quota_),
      usage_(quota_),
      own_usage_(quota_) {
  quota_[kRootGroup] = pool_size(pool);
  for (GroupId group = 0; group < quota_.size(); ++group) divide_quota(group);
}

Shares shares_of(const Pool& pool, const std::vector<Slot>& slots) {
  Shares shares(pool);
  for (const Slot& slot : slots) shares.add(slot.holding);
  return shares;
}

void Shares::divide_quota(GroupId group) {
  const auto& groups = pool_->policy.groups;
  const auto asked = [&](GroupId child, QuotaKind kind) {
    return groups[child].quota_kind == kind ? groups[child].quota.value : 0;
  };
  double fixed = 0;
  double fractions = 0;
  for (const GroupId child : groups[group].children) {
    fixed += asked(child, QuotaKind::fixed);
    fractions += asked(child, QuotaKind::fraction);
  }
  const bool shrinks = fixed > quota_[group] && !pool_->policy.allow_oversubscription.value;
  const double remainder = std::max(quota_[group] - fixed, 0.0);
  for (const GroupId child : groups[group].children) {
    quota_[child] = asked(child, QuotaKind::fixed) * (shrinks ? quota_[group] / fixed : 1) +
                    asked(child, QuotaKind::fraction) * remainder / std::max(fractions, 1.0);
  }
  own_quota_[group] = remainder * std::max(1 - fractions, 0.0);
}

void Shares::add(const Holding& holding, double sign) {
  for (const auto& [name, units] : holding.limits) limits_[name] += sign * units;
  if (holding.submitter.empty()) return;
  const double weight = sign * holding.weight;
  submitters_[holding.submitter] += weight;
  usage_[kRootGroup] += weight;
  for (const Branch branch : path(holding.submitter)) {
    (branch.own ? own_usage_ : usage_)[branch.group] += weight;
  }
}

std::vector<Branch> Shares::path(const std::string& submitter) const {
  GroupId group = pool_->policy.group_of(submitter);
  std::vector<Branch> branches{{group, true}};
  for (; group != kRootGroup; group = pool_->policy.groups[group].parent) {
    branches.insert(branches.begin(), {group});
  }
  return branches;
}

std::vector<Branch> Shares::children(GroupId group) const {
  std::vector<Branch> branches{{group, true}};
  for (const GroupId child : pool_->policy.groups[group].children) branches.push_back({child});
  return branches;
}

double Shares::usage(const std::string& submitter) const {
  return amount_of(submitters_, submitter);
}

double Shares::priority(const std::string& submitter) const {
  return accountant::effective_priority(pool_->standings, pool_->policy, submitter);
}

accountant::SubmitterStanding Shares::standing(const std::string& submitter) const {
  const auto& known = pool_->standings.submitters;
  return known.contains(submitter) ? known.at(submitter) : accountant::SubmitterStanding{};
}

double Shares::past_usage(Branch branch) const {
  const auto found =
      pool_->standings.groups.find(to_lower(pool_->policy.groups[branch.group].name));
  if (found == pool_->standings.groups.end()) return 0;
  return branch.own ? found->second.own_past_usage : found->second.past_usage;
}

int Shares::compare_turns(Branch a, double a_usage, Branch b, double b_usage) const {
  const bool a_has_quota = quota(a) > kSlack;
  const bool b_has_quota = quota(b) > kSlack;
  if (a_has_quota != b_has_quota) return a_has_quota ? -1 : 1;
  return a_has_quota ? compare_figures(a_usage / quota(a), b_usage / quota(b))
                     : compare_figures(a_usage, b_usage);
}

int Shares::compare_turns(const std::string& a, const std::string& b) const {
  return compare_figures((usage(a) + 1) * priority(a), (usage(b) + 1) * priority(b));
}

std::string Shares::first_as_equals(const Bidders& bidders) const {
  const auto below_floor = [&](const std::string& submitter) {
    return usage(submitter) < standing(submitter).floor - kSlack;
  };
  const auto goes_before = [&](const Bidders::value_type& a, const Bidders::value_type& b) {
    if (a.second != b.second) return a.second > b.second;
    if (below_floor(a.first) != below_floor(b.first)) return below_floor(a.first);
    return compare_turns(a.first, b.first) < 0;
  };
  return std::min_element(bidders.begin(), bidders.end(), goes_before)->first;
}

std::string Shares::first_by_group(const Bidders& bidders) const {
  Bidders left = bidders;
  Branch at;
  for (std::size_t depth = 0; !at.own; ++depth) {
    std::vector<Branch> branches = children(at.group);
    std::erase_if(branches, [&](Branch branch) {
      return std::none_of(left.begin(), left.end(),
                          [&](const auto& bidder) { return path(bidder.first)[depth] == branch; });
    });
    at = *std::min_element(branches.begin(), branches.end(), [&](Branch a, Branch b) {
      const int present = compare_turns(a, usage(a), b, usage(b));
      return (present != 0 ? present : compare_turns(a, past_usage(a), b, past_usage(b))) < 0;
    });
    std::erase_if(left, [&](const auto& bidder) { return path(bidder.first)[depth] != at; });
  }
  return first_as_equals(left);
}

bool Shares::keeps_promises(const Shares& after, const std::string& submitter) const {
  const std::vector<Branch> above = path(submitter);
  return std::none_of(above.begin(), above.end(), [&](Branch branch) {
    return breaks(usage(branch), after.usage(branch), quota(branch));
  });
}

bool Shares::keeps_caps(const Shares& after, const std::string& submitter) const {
  const std::vector<Branch> above = path(submitter);
  return std::none_of(above.begin(), above.end(), [&](Branch branch) {
    const bool capped = !branch.own && !pool_->policy.groups[branch.group].accept_surplus.value;
    return capped && breaks(usage(branch), after.usage(branch), quota(branch));
  });
}

bool Shares::keeps_ceiling_and_limits(const Shares& after, const std::string& submitter) const {
  for (const auto& [name, used] : after.limits_) {
    if (breaks(amount_of(limits_, name), used, pool_->policy.limit_size(name))) return false;
  }
  const std::optional<double> ceiling = standing(submitter).ceiling;
  return !ceiling || !breaks(usage(submitter), after.usage(submitter), *ceiling);
}

Fairness Shares::judge(const Holding& taker, const Holding& victim) const {
  Shares after = *this;
  after.remove(victim);
  after.add(taker);
  if (taker.submitter == victim.submitter) return {};
  if (after.usage(victim.submitter) < standing(victim.submitter).floor - kSlack) return {};

  const std::vector<Branch> takers = path(taker.submitter);
  const std::vector<Branch> victims = path(victim.submitter);
  if (takers == victims) return {after.compare_turns(taker.submitter, victim.submitter) <= 0};

  const auto [gains, loses] = std::mismatch(takers.begin(), takers.end(), victims.begin());
  const bool within = !after.is_above_quota(*gains);
  const bool no_later =
      compare_turns(*gains, after.usage(*gains), *loses, after.usage(*loses)) <= 0;
  Fairness verdict{is_above_quota(*loses) && (within || no_later), within};
  for (auto above = loses; !above->own; ++above) {
    for (const Branch sibling : children(above->group)) {
      verdict.spared |= !is_above_quota(above[1]) && is_above_quota(sibling);
    }
  }
  return verdict;
}

}  // namespace parley::negotiator::oracle
