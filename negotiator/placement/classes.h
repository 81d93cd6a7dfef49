#pragma once

#include <optional>
#include <vector>

#include "config/placement.h"
#include "negotiator/placement/residents.h"
#include "negotiator/share/shares.h"

namespace parley::negotiator {

// The priority classes of the running jobs, their disruption budgets, and what they use of the
// class quotas.
class Classes {
 public:
  Classes(const Pool& pool, const Reading& reading, Residents& residents);

  // Of the job in a claimed slot; if the snapshot lacks that job, of the slot's PriorityClass.
  std::int32_t priority_of(SlotId claim);
  bool is_critical(SlotId claim);

  // How many more of the resident's cluster may be leaving at once. Empty if it has no budget.
  std::optional<std::int32_t> budget_left(ResidentId id);

  bool is_covered(const config::ClassQuota& quota, const Terms* terms, config::GroupId group) const;
  double request(const classad::Scope& job, const config::ClassQuota::Cap& cap);
  // What is in use of one cap of one quota, once the victims are gone.
  double used(std::size_t quota, std::size_t cap, Victims without);

  // With -1 the resident leaves, and with +1 it arrives or returns.
  void weigh(ResidentId id, std::int32_t times);
  void note_leaving(ResidentId id, std::int32_t times);

 private:
  void read_claims();
  std::int32_t advertised_priority(const classad::Ad& slot);

  const Pool& pool_;
  const config::Policy& policy_;
  const config::Placement& placement_;
  Residents& residents_;
  classad::Evaluator evaluator_;
  std::vector<std::int32_t> priorities_;  // by slot
  std::vector<std::vector<double>> used_;
  boost::unordered_flat_map<ClusterKey, std::int32_t> leaving_;
};

}  // namespace parley::negotiator
