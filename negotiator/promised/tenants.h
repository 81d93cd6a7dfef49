#pragma once

#include <deque>
#include <optional>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "negotiator/match/pricing.h"

namespace parley::negotiator {

struct Matching;

// What takes room on a host: a claim of the snapshot, or a match of this cycle.
struct Tenant {
  SlotId claim = kNone;
  JobIndex job = kNone;
  SubmitterId holder = kNone;
  double weight = 0;
  const Amounts* piece = nullptr;  // null on a static slot
};

using TenantList = boost::container::small_vector<Tenant, 16>;

// Says who is on each host, and for how long.
class Tenants {
 public:
  Tenants(const Matching& matching, std::int64_t now);

  void add(JobIndex job, SubmitterId holder, SlotId host, const Price& price);
  void remove_last();

  TenantList on(SlotId host) const;
  Tenant in(SlotId claim) const;
  Tenant last() const { return tenant_of(newcomers_.back()); }

  // When its MaxRuntime is up, if it declares one. That is never before the next second.
  std::optional<double> end_of(const Tenant& tenant);

 private:
  struct Newcomer {
    JobIndex job = kNone;
    SubmitterId holder = kNone;
    SlotId host = kNone;
    std::uint32_t earlier = kNone;  // the newcomer before it on that host
    double weight = 0;
    Amounts piece;
  };

  static Tenant tenant_of(const Newcomer& newcomer);

  const Matching& matching_;
  std::int64_t now_;
  classad::Evaluator evaluator_;
  std::deque<Newcomer> newcomers_;
  std::vector<std::uint32_t> latest_on_;  // by host
  boost::unordered_flat_map<JobIndex, std::optional<double>> newcomers_ends_;
};

// The shape's MaxRuntime. Asking splits the shapes by it.
std::optional<double> declared_runtime(Matching& matching, ShapeId shape);

}  // namespace parley::negotiator
