#pragma once

#include <map>

#include "negotiator/match/matching.h"
#include "negotiator/pool/ad_cursor.h"
#include "negotiator/why/diagnosis.h"

namespace parley::negotiator::why {

// The inquiry's machines and some jobs, as the negotiator reads them. Current states are what the
// cycle's matches left.
class Scene {
 public:
  Scene(const Inquiry& inquiry, const config::Policy& policy, std::span<const Job> jobs);
  explicit Scene(const Inquiry& inquiry) : Scene(inquiry, inquiry.policy, inquiry.snapshot.jobs) {}
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  const Pool& pool() const { return pool_; }
  Matching& matching() { return matching_; }
  classad::Evaluator& evaluator() { return evaluator_; }

  std::vector<StateId> empty_machines() { return matching_.emptied_hosts(); }
  std::vector<StateId> free_machines() const;
  bool is_retiring(SlotId slot);
  double cores(StateId state);

  // Empty unless both Requirements hold and the piece fits.
  std::optional<Price> fit(ShapeId shape, StateId state);

 private:
  void apply(const accountant::Match& match, const Grant& grant);

  Warnings warnings_;  // The cycle has given them.
  Reading reading_;
  Pool pool_;
  Matching matching_;
  classad::Evaluator evaluator_;
  AdCursor cursor_;
};

// A scene of one job, taken as idle and as passing NEGOTIATOR_JOB_CONSTRAINT.
class Trial {
 public:
  static constexpr ShapeId kShape = 0;

  Trial(const Inquiry& inquiry, Job job);

  // False for a job that has no submitter.
  bool has_job() const { return !scene_.pool().jobs.empty(); }
  const Job& job() const { return job_; }
  Scene& scene() { return scene_; }

 private:
  config::Policy policy_;
  Job job_;
  Scene scene_;
};

// By place in the snapshot; null for a job that the cycle did not leave waiting.
std::vector<const Waiting*> reasons_by_place(const Inquiry& inquiry);

// Counts jobs by their reason and its subject.
class Backlogs {
 public:
  void add(const Waiting& waiting, const JobId& job);
  std::vector<Backlog> longest_first() const;

 private:
  std::map<std::pair<Reason, std::string_view>, Backlog> backlogs_;
};

}  // namespace parley::negotiator::why
