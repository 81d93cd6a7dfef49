#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "config/policy.h"
#include "negotiator/snapshot.h"

// A template is an idle job with Daemon = true and no DaemonMachine. It is never matched itself.
// Each of its jobs is a copy in the same cluster, with DaemonMachine naming a host, DaemonTemplate
// the template's ProcId, and Requirements that hold on that host alone.
namespace parley::negotiator {

// Of templates times hosts.
inline constexpr std::size_t kMostDaemonJobs = 1'000'000;

// Both lists are in order of template, then of host, whatever the order of the ads.
struct DaemonChanges {
  // Their ProcIds follow the highest of their cluster in the snapshot. Each has the origin and the
  // schedd's name of its template, which must outlive those views.
  std::vector<Job> create;
  std::vector<JobId> remove;
  Warnings warnings;
};

// A host gets a job if the template's Requirements hold on one of its slots, emptied, and the
// template tolerates that slot's taints. It loses the job when it is gone, when the Requirements
// fail, or under a NoExecute taint that is not tolerated. A job whose template is held, gone or
// malformed is left alone.
DaemonChanges plan_daemons(const Snapshot& snapshot, const config::Policy& policy,
                           std::int64_t now);

}  // namespace parley::negotiator
