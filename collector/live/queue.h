#pragma once

#include <map>
#include <set>
#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>

#include "collector/live/records.h"

namespace parley::live {

struct Job {
  classad::Ad ad;
  JobStatus status = JobStatus::idle;  // as in the ad
  ClaimId claim = 0;

  bool wants_slot() const { return status == JobStatus::idle && claim == 0; }
};

struct Cluster {
  protocol::ClusterStatus status;
  std::map<std::int64_t, Job> jobs;  // by ProcId; never empty
};

// The jobs that have not finished, and which of them have changed.
class Queue {
 public:
  const std::map<std::int64_t, Cluster>& clusters() const { return clusters_; }
  const Cluster* find(std::int64_t cluster) const;
  const Job* find(JobKey key) const;
  const Job& at(JobKey key) const { return clusters_.at(key.cluster).jobs.at(key.proc); }
  std::int64_t size() const { return size_; }

  void apply(Change& change);

  // The jobs that wanted or had a slot before their change, or do after it.
  bool has_changed(JobKey key) const { return changed_.contains(key); }
  // Counts the cluster's waiting jobs among those.
  void touch(std::int64_t cluster);
  std::vector<JobKey> take_changed_jobs();
  std::set<std::int64_t> take_changed_clusters() { return std::exchange(changed_clusters_, {}); }

 private:
  // A job is counted out before each change to it, and in again after.
  void count(JobKey key, const Job& job, int times);
  void set_claim(JobKey key, ClaimId claim);
  void depart(const Departure& departure);

  std::map<std::int64_t, Cluster> clusters_;
  std::int64_t size_ = 0;
  boost::unordered_flat_set<JobKey> changed_;
  std::set<std::int64_t> changed_clusters_;
};

}  // namespace parley::live
