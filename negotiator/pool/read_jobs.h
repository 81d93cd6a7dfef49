#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "negotiator/pool/pool.h"
#include "negotiator/pool/running_jobs.h"

namespace parley::negotiator {

struct IdleJob {
  QueuedJob queued;
  double priority = 0;  // its JobPrio
  double order = 0;     // by its profile
  double queued_at = 0;
  std::int64_t cluster = 0;  // These two save a sort from following the pointer.
  std::int64_t proc = 0;
  double demand = 0;
};

// The order of one submitter's jobs.
bool queues_before(const IdleJob& a, const IdleJob& b);

// Each submitter's jobs, in that order.
using QueuesByName = std::map<std::string, std::vector<IdleJob>, std::less<>>;

// What some job ads say.
struct JobBatch {
  QueuesByName queues;
  std::vector<RunningJob> running;
  std::vector<std::pair<std::size_t, std::shared_ptr<const Terms>>> terms;  // with their places
  std::vector<std::size_t> timed;    // the places of those whose reading depended on the time
  std::vector<classad::Name> names;  // that the ads define
  Warnings warnings;
};

// Gives the nth job and its place, which is the caller's number for it.
using JobAt = std::function<QueuedJob(std::size_t n)>;

// Reads the jobs from `begin` to `end`, and touches nothing shared. `first_serial + n` must be a
// number that no other job has had.
JobBatch read_jobs(std::size_t begin, std::size_t end, const JobAt& job_at,
                   std::uint64_t first_serial, const Reading& reading);

}  // namespace parley::negotiator
