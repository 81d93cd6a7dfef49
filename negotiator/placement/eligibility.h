#pragma once

#include <map>
#include <unordered_set>

#include "negotiator/match/clauses.h"
#include "negotiator/placement/neighbours.h"
#include "negotiator/placement/rule.h"

namespace parley::negotiator {

// Says which hosts a spread constraint counts: those that the job would take if they were empty.
// Equal sets are one object, so that the jobs that have them share their tallies.
class Eligibility {
 public:
  explicit Eligibility(Matching& matching) : matching_(matching) {}

  // The hosts that meet the job's own Requirements when they are empty.
  const HostSet& accepted_by(ShapeId shape);

  const HostSet& for_spread(const Applicant& job, const config::Spread& spread);
  std::size_t domains_among(const HostSet& hosts, const Domains& domains);

 private:
  std::optional<HostSet> hosts_within(const Comparison& comparison, ShapeId shape);
  const HostSet& all_hosts();
  const HostSet& with_key(classad::Name key);
  const HostSet& intern(HostSet hosts);

  Matching& matching_;
  std::unordered_set<HostSet> sets_;
  const HostSet* all_ = nullptr;
  std::map<const Formula*, std::vector<double>> measures_;  // of each of the emptied hosts
  std::vector<StateId> emptied_;                            // one for each host
  std::map<std::uint32_t, const HostSet*> by_key_;
  boost::unordered_flat_map<std::pair<std::uint32_t, std::uint32_t>, const HostSet*> by_clause_;
  boost::unordered_flat_map<std::pair<const HostSet*, const Domains*>, std::size_t> domain_counts_;
};

}  // namespace parley::negotiator
