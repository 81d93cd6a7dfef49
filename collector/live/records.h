#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accountant/cycle.h"
#include "accountant/finished_job.h"
#include "collector/protocol.h"

// What a live pool keeps on disk.
namespace parley::live {

using protocol::ClaimId;
using protocol::JobStatus;
using SharedAd = std::shared_ptr<const classad::Ad>;

struct JobKey {
  std::int64_t cluster = 0;
  std::int64_t proc = 0;

  auto operator<=>(const JobKey&) const = default;
  std::string text() const { return std::to_string(cluster) + "." + std::to_string(proc); }
  friend std::size_t hash_value(JobKey key) {
    return static_cast<std::size_t>(key.cluster) << 32 ^ static_cast<std::size_t>(key.proc);
  }
};

struct ClusterRecord {
  std::string reserved_by;
  std::string digest;  // of the submission; empty while the id is only reserved
  protocol::ClusterStatus status;
  SharedAd base;
};

struct JobRecord {
  JobKey key;
  classad::Ad ad;  // over its cluster's base
};

struct Departure {
  JobRecord job;
  accountant::FinishedJob summary;
};

// A job's hold on a slot, from the match until its processes are gone.
struct Claim {
  ClaimId id = 0;
  JobKey job;
  std::string machine;      // the static or partitionable slot
  std::string slot;         // the same, or the dynamic slot
  std::string incarnation;  // of the worker; empty if there is none
  std::string submitter;
  double weight = 0;
  std::int64_t matched = 0;
  std::optional<std::int64_t> started;
  std::int64_t lease = 0;  // seconds from the worker's last word; with no worker, from the match
  ClaimId evicted_by = 0;  // Its weight and its room are then no longer its own.
  std::optional<protocol::StopCause> withdrawn;  // by what a user did to its job
  std::string stop_reason;
  classad::Ad piece;  // empty for a static slot
  classad::Ad marks;  // what it adds to the slot's ad, such as RemoteUser

  bool has_worker() const { return !incarnation.empty(); }
  bool evicted() const { return evicted_by != 0; }
  bool stopping() const { return evicted() || withdrawn; }
};
using SharedClaim = std::shared_ptr<const Claim>;

struct EndedClaim {
  SharedClaim claim;
  std::int64_t time = 0;  // which may be well before the server hears of it
};

// Stored while it has claims, so that they count against every limit straight after a restart.
struct MachineRecord {
  std::string name;
  std::string speaker;      // the user who advertises it
  std::string incarnation;  // of its worker, if it has one
  SharedAd ad;
};

// A run that the server ended, though no match needed its room.
struct LostRun {
  std::int64_t time = 0;
  SharedClaim claim;
  std::string schedd;
  std::string group;
  accountant::EvictionRule rule = accountant::EvictionRule::taint;
  std::string cause;
};

// One transaction. It is written to the ledger first, and only then applied to memory. It names no
// job or claim twice.
struct Change {
  std::vector<ClusterRecord> clusters;
  std::vector<JobRecord> jobs;  // new or changed, as are the claims
  std::vector<Departure> departures;
  std::vector<MachineRecord> machines;
  std::vector<SharedClaim> claims;
  std::vector<EndedClaim> ended;
  std::vector<LostRun> lost_runs;
  std::map<std::int64_t, std::int64_t> sizes;  // of the clusters that gain jobs

  bool empty() const {
    return jobs.empty() && departures.empty() && claims.empty() && ended.empty();
  }
};

}  // namespace parley::live
