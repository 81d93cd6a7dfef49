#include "negotiator/share/shares.h"

#include "classad/support/text.h"
#include "negotiator/share/quotas.h"

namespace parley::negotiator {
namespace {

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

void Shares::charge(SubmitterId submitter, double weight) {
  add_usage(accounts_[submitter].usage, weight);
  for (BranchId id = accounts_[submitter].branch; id != kNone; id = branches_[id].parent) {
    add_usage(branches_[id].usage, weight);
  }
}

}  // namespace parley::negotiator
