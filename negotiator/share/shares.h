#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "accountant/standings.h"
#include "negotiator/plan.h"
#include "negotiator/pool/pool.h"

namespace parley::negotiator {

enum class Pass : std::uint8_t { critical, promises, surplus, autoregroup, preemption };

// A group gives two branches of the tree: the whole group, and below that its own submitters.
using BranchId = std::uint32_t;
constexpr BranchId whole_of(config::GroupId group) { return static_cast<BranchId>(2 * group); }
constexpr BranchId own_of(config::GroupId group) { return whole_of(group) + 1; }
constexpr config::GroupId group_of(BranchId branch) { return branch / 2; }
inline constexpr BranchId kRootBranch = whole_of(config::kRootGroup);

struct Branch {
  BranchId parent = kNone;
  std::vector<BranchId> children;
  unsigned depth = 0;
  bool capped = false;
  double quota = 0;
  double demand = 0;
  double usage = 0;
  double past_usage = 0;
};

struct Account {
  BranchId branch = 0;
  double priority = 0;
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

// A limit that a match would break.
struct Obstacle {
  Reason reason = Reason::group_quota;
  std::uint32_t subject = kNone;  // the group, or the concurrency limit
};

// A place in the order of turns; the lower goes first.
struct Turn {
  bool behind = false;  // has no quota, or has reached their floor
  double figure = 0;

  auto operator<=>(const Turn&) const = default;
};

Turn branch_turn(double usage, double quota);
double submitter_turn(double usage, double priority);

// Who holds how much, against what they are promised, as the cycle goes on.
class Shares {
 public:
  Shares(const Pool& pool, const config::Policy& policy, const accountant::Standings& standings);

  const Branch& branch(BranchId id) const { return branches_[id]; }
  const Account& account(SubmitterId id) const { return accounts_[id]; }
  std::size_t branch_count() const { return branches_.size(); }
  std::size_t account_count() const { return accounts_.size(); }

  bool is_within(BranchId id, BranchId top) const;

  // Usage once the victims are gone.
  double branch_usage(BranchId id, Victims without) const;
  double account_usage(SubmitterId id, Victims without) const;

  // The cap or ceiling that the match would break.
  std::optional<Obstacle> obstacle(Pass pass, SubmitterId taker, double cost,
                                   Victims victims) const;

  // A negative weight releases.
  void charge(SubmitterId submitter, double weight);

 private:
  double weight_within(BranchId id, Victims victims) const;

  std::vector<Branch> branches_;
  std::vector<Account> accounts_;
};

// A match that does not raise a figure cannot break its limit.
inline bool breaks(double limit, double figure, double rise) {
  return rise > kTolerance && figure + rise > limit + kTolerance;
}

}  // namespace parley::negotiator
