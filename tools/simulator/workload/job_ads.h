#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "classad/evaluate.h"
#include "negotiator/snapshot.h"

// The ads that a replayed job has over its life.
namespace parley::simulator {

// What a record that is no ad says of a job.
struct JobRecord {
  std::string owner;
  std::string submitter;  // its AccountingGroup; may be empty
  double cpus = 1;
  double memory_mb = 0;
  std::optional<std::int64_t> max_runtime;
};

// Makes ads for such records. Those that are alike share a base.
class JobAdMaker {
 public:
  classad::Ad make(const JobRecord& record, const negotiator::JobId& id, std::int64_t arrival);

 private:
  std::map<std::tuple<std::string, std::string, double>, std::shared_ptr<const classad::Ad>> bases_;
};

// Gives jobs, in order of arrival, the ads that they had before they first ran. One with no
// Requirements asks for enough room.
//
// A history lists jobs as they ended, so a cluster's ads share nothing. Here like jobs get one base
// again, which lets each cycle see at a glance that they are of one shape.
class Resubmitter {
 public:
  classad::Ad as_submitted(classad::Ad job, std::int64_t arrival);

 private:
  std::shared_ptr<const classad::Ad> base_;  // of the job before
};

classad::Ad as_running(classad::Ad job, std::string_view slot, std::int64_t start,
                       std::int64_t starts);
classad::Ad as_requeued(classad::Ad job, std::string_view slot, std::int64_t now,
                        std::int64_t starts);

// Its MaxRuntime, if it declares one.
std::optional<std::int64_t> declared_run_time(const classad::Ad& job,
                                              classad::Evaluator& evaluator);

}  // namespace parley::simulator
