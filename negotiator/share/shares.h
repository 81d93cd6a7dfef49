#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "accountant/standings.h"
#include "negotiator/pool/pool.h"

// The figures that the sharing rule reads. The rule itself is in turns.h, caps.h and fairness.h.
namespace parley::negotiator {

// A group gives two branches of the tree: the whole group and, as one more child beside its
// subgroups, its own submitters.
using BranchId = std::uint32_t;
constexpr BranchId whole_of(config::GroupId group) { return static_cast<BranchId>(2 * group); }
constexpr BranchId own_of(config::GroupId group) { return whole_of(group) + 1; }
constexpr config::GroupId group_of(BranchId branch) { return branch / 2; }
constexpr bool is_own(BranchId branch) { return branch == own_of(group_of(branch)); }
inline constexpr BranchId kRootBranch = whole_of(config::kRootGroup);

struct Branch {
  BranchId parent = kNone;
  std::vector<BranchId> children;
  unsigned depth = 0;
  bool capped = false;  // accepts no surplus; never so for own submitters
  double quota = 0;
  double demand = 0;
  double usage = 0;
  double past_usage = 0;  // decayed over earlier cycles
};

// A submitter, as a leaf of the tree.
struct Account {
  BranchId branch = 0;
  double priority = 0;  // effective; the lower is the better
  double floor = 0;
  double ceiling = kInfinity;
  double usage = 0;
};

// A claim that a match would end.
struct Victim {
  SlotId slot = kNone;
  SubmitterId holder = kNone;
  double weight = 0;
};
using Victims = std::span<const Victim>;

// Who holds how much, against what they are promised, as the cycle goes on.
class Shares {
 public:
  Shares(const Pool& pool, const config::Policy& policy, const accountant::Standings& standings);

  const Branch& branch(BranchId id) const { return branches_[id]; }
  const Account& account(SubmitterId id) const { return accounts_[id]; }
  std::size_t branch_count() const { return branches_.size(); }
  std::size_t account_count() const { return accounts_.size(); }

  bool is_within(BranchId id, BranchId top) const {
    while (branches_[id].depth > branches_[top].depth) id = branches_[id].parent;
    return id == top;
  }

  // What the victims hold of the branch's usage.
  double weight_within(BranchId id, Victims victims) const {
    double weight = 0;
    for (const Victim& victim : victims) {
      if (is_within(accounts_[victim.holder].branch, id)) weight += victim.weight;
    }
    return weight;
  }

  // These two give the usage once the victims are gone.
  double branch_usage(BranchId id, Victims without) const {
    return branches_[id].usage - weight_within(id, without);
  }
  double account_usage(SubmitterId id, Victims without) const {
    double usage = accounts_[id].usage;
    for (const Victim& victim : without) {
      if (victim.holder == id) usage -= victim.weight;
    }
    return usage;
  }

  // Adds to the usage of the submitter and of every branch above. A negative weight releases.
  void charge(SubmitterId submitter, double weight);

 private:
  std::vector<Branch> branches_;
  std::vector<Account> accounts_;
};

}  // namespace parley::negotiator
