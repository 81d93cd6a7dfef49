#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "negotiator/snapshot.h"

namespace parley::htcondor {

// Jobs of one submitter that follow each other in a schedd's queue, and look alike to matching.
// The schedd names only the first.
struct Request {
  std::string schedd;
  std::string submitter;
  classad::Ad ad;  // the significant attributes
  std::int64_t cluster = 0;
  std::int64_t proc = 0;
  std::int64_t autocluster = -1;
  std::size_t count = 1;
  std::size_t first_job = 0;  // its jobs' place in Survey::jobs
  std::string impossible;     // If set, why the daemons cannot run these jobs as they ask.
};

// How a schedd took one step of a cycle.
struct ScheddReport {
  enum class Outcome { done, late, failed };

  std::string name;
  Outcome outcome = Outcome::done;
  std::string fault;
  double seconds = 0;
  std::size_t jobs = 0;  // offered or matched
};

// A pool as one cycle found it. It holds no secret, and any thread may read it.
struct Survey {
  Survey() = default;
  Survey(Survey&&) = default;  // Jobs view `texts`, so there is no copy.

  std::int64_t time = 0;
  // As the negotiator is to see them: a match that the collector does not show yet is written in,
  // and a slot that cannot be handed out is in state Matched.
  std::vector<negotiator::Machine> machines;
  // The requests, job by job. After a request's first, ids are guessed by counting on.
  std::vector<negotiator::Job> jobs;
  std::vector<Request> requests;  // by schedd and submitter, then in queue order
  // By slot, how many claim ids it has left to hand out. Empty in a dry run.
  std::unordered_map<std::string, std::size_t> claim_ids;

  std::vector<classad::Ad> submitters;
  std::vector<ScheddReport> schedds;
  std::size_t pending_matches = 0;
  // The collector has just started and knows no slot, so this says nothing of usage.
  bool blank = false;
  Warnings warnings;
  std::deque<std::string> texts;

  negotiator::Snapshot snapshot() const { return {machines, jobs}; }
  // The request that a place in `jobs` came from.
  const Request& request_of(std::size_t job) const;
};

}  // namespace parley::htcondor
