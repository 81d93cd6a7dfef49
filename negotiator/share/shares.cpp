#include "negotiator/share/shares.h"

#include <bit>
#include <cmath>

#include "classad/support/text.h"
#include "negotiator/share/quotas.h"

namespace parley::negotiator {
namespace {

// Keeps 36 bits, so that figures which differ only by rounding tie. Unlike a comparison with a
// tolerance, this is a true order.
double coarse(double figure) {
  constexpr std::uint64_t kDropped = (1U << 16) - 1;
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(figure) + kDropped / 2) & ~kDropped);
}

void add_usage(double& usage, double weight) {
  usage += weight;
  if (usage < kTolerance) usage = 0;
}

std::vector<Branch> grow_tree(const config::Policy& policy, double pool_size,
                              const accountant::Standings& standings) {
  const std::vector<Quota> quotas = divide_pool(policy, pool_size);
  std::vector<Branch> branches(2 * policy.groups.size());
  const auto attach = [&](BranchId child, BranchId parent) {
    branches[child].parent = parent;
    branches[child].depth = branches[parent].depth + 1;
    branches[parent].children.push_back(child);
  };
  for (config::GroupId id = 0; id < policy.groups.size(); ++id) {
    const config::Group& group = policy.groups[id];
    if (id != config::kRootGroup) attach(whole_of(id), whole_of(group.parent));
    attach(own_of(id), whole_of(id));

    Branch& whole = branches[whole_of(id)];
    Branch& own = branches[own_of(id)];
    whole.quota = quotas[id].whole;
    own.quota = quotas[id].own;
    whole.capped = !group.accept_surplus.value;
    if (const auto past = standings.groups.find(to_lower(group.name));
        past != standings.groups.end()) {
      whole.past_usage = past->second.past_usage;
      own.past_usage = past->second.own_past_usage;
    }
  }
  return branches;
}

}  // namespace

Turn branch_turn(double usage, double quota) {
  if (usage < kTolerance) usage = 0;
  return quota > kTolerance ? Turn{false, coarse(usage / quota)} : Turn{true, coarse(usage)};
}

double submitter_turn(double usage, double priority) { return coarse((usage + 1) * priority); }

Shares::Shares(const Pool& pool, const config::Policy& policy,
               const accountant::Standings& standings)
    : branches_(grow_tree(policy, pool.size, standings)) {
  for (const Submitter& submitter : pool.submitters) {
    Account account{own_of(submitter.group),
                    accountant::effective_priority(standings, policy, submitter.name)};
    if (const auto known = standings.submitters.find(submitter.name);
        known != standings.submitters.end()) {
      account.floor = known->second.floor;
      account.ceiling = known->second.ceiling.value_or(kInfinity);
    }
    accounts_.push_back(account);
    for (BranchId id = account.branch; id != kNone; id = branches_[id].parent) {
      branches_[id].demand += submitter.demand;
    }
  }
  for (const Slot& slot : pool.slots) {
    if (slot.holder != kNone) charge(slot.holder, slot.weight);
  }
}

bool Shares::is_within(BranchId id, BranchId top) const {
  while (branches_[id].depth > branches_[top].depth) id = branches_[id].parent;
  return id == top;
}

double Shares::weight_within(BranchId id, Victims victims) const {
  double weight = 0;
  for (const Victim& victim : victims) {
    if (is_within(accounts_[victim.holder].branch, id)) weight += victim.weight;
  }
  return weight;
}

double Shares::branch_usage(BranchId id, Victims without) const {
  return branches_[id].usage - weight_within(id, without);
}

double Shares::account_usage(SubmitterId id, Victims without) const {
  double usage = accounts_[id].usage;
  for (const Victim& victim : without) {
    if (victim.holder == id) usage -= victim.weight;
  }
  return usage;
}

std::optional<Obstacle> Shares::obstacle(Pass pass, SubmitterId taker, double cost,
                                         Victims victims) const {
  const Account& account = accounts_[taker];
  if (breaks(account.ceiling, account.usage,
             cost - account.usage + account_usage(taker, victims))) {
    return Obstacle{Reason::ceiling};
  }
  if (pass == Pass::autoregroup || pass == Pass::critical) return std::nullopt;

  for (BranchId id = account.branch; id != kRootBranch; id = branches_[id].parent) {
    const Branch& branch = branches_[id];
    if (!branch.capped && pass != Pass::promises) continue;
    const double rise = pass == Pass::promises ? cost : cost - weight_within(id, victims);
    if (breaks(branch.quota, branch.usage, rise)) {
      const bool too_wide = branch.quota > kTolerance && cost > branch.quota + kTolerance;
      return Obstacle{too_wide ? Reason::wider_than_quota : Reason::group_quota,
                      static_cast<std::uint32_t>(group_of(id))};
    }
  }
  return std::nullopt;
}

void Shares::charge(SubmitterId submitter, double weight) {
  add_usage(accounts_[submitter].usage, weight);
  for (BranchId id = accounts_[submitter].branch; id != kNone; id = branches_[id].parent) {
    add_usage(branches_[id].usage, weight);
  }
}

}  // namespace parley::negotiator
