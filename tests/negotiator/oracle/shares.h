#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/negotiator/oracle/slots.h"

namespace parley::negotiator::oracle {

using config::GroupId;

// A group with its subgroups, or just the submitters placed directly in it.
struct Branch {
  GroupId group = config::kRootGroup;
  bool own = false;

  bool operator==(const Branch&) const = default;
};

// Submitters, with the priority class that orders their turns.
using Bidders = std::map<std::string, std::int32_t>;

// Whether a move may be made by priority, and how it stands to the quotas.
struct Fairness {
  bool fair = false;
  bool reclaims = false;  // it is across groups, and the taker's branch stays within its quota
  bool spared = false;    // the victim's group should go only if the job has nothing else
};

// Quotas and usage at one moment, and what docs/sharing.md concludes from them.
class Shares {
 public:
  // Nothing is in use yet.
  explicit Shares(const Pool& pool);

  void add(const Holding& holding, double sign = 1);
  void remove(const Holding& holding) { add(holding, -1); }

  double quota(Branch branch) const { return (branch.own ? own_quota_ : quota_)[branch.group]; }
  double usage(Branch branch) const { return (branch.own ? own_usage_ : usage_)[branch.group]; }
  double usage(const std::string& submitter) const;
  const Amounts& limits_used() const { return limits_; }
  double priority(const std::string& submitter) const;

  // Whose turn it is among some submitters: down the tree, or as if all were in one group.
  std::string first_by_group(const Bidders& bidders) const;
  std::string first_as_equals(const Bidders& bidders) const;

  // These tell whether going from this moment to `after` keeps within the bounds on a submitter.
  bool keeps_promises(const Shares& after, const std::string& submitter) const;
  bool keeps_caps(const Shares& after, const std::string& submitter) const;
  bool keeps_ceiling_and_limits(const Shares& after, const std::string& submitter) const;

  Fairness judge(const Holding& taker, const Holding& victim) const;

 private:
  void divide_quota(GroupId group);
  // From a child of the root down to the submitter's own branch.
  std::vector<Branch> path(const std::string& submitter) const;
  std::vector<Branch> children(GroupId group) const;
  bool is_above_quota(Branch branch) const { return usage(branch) > quota(branch) + kSlack; }
  accountant::SubmitterStanding standing(const std::string& submitter) const;
  double past_usage(Branch branch) const;
  // Negative when `a`, with that usage, comes before `b` with its; 0 for a tie.
  int compare_turns(Branch a, double a_usage, Branch b, double b_usage) const;
  int compare_turns(const std::string& a, const std::string& b) const;

  const Pool* pool_;
  std::vector<double> quota_;
  std::vector<double> own_quota_;
  std::vector<double> usage_;
  std::vector<double> own_usage_;
  Amounts submitters_;
  Amounts limits_;
};

// The shares that the slots alone give.
Shares shares_of(const Pool& pool, const std::vector<Slot>& slots);

}  // namespace parley::negotiator::oracle
