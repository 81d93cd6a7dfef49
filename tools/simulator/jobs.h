#pragma once

#include <functional>
#include <map>
#include <queue>
#include <span>

#include <boost/unordered/unordered_flat_map.hpp>

#include "tools/simulator/hosts.h"
#include "tools/simulator/workload/job_ads.h"

namespace parley::simulator {

// The jobs of a replay as they wait, run and leave: the part that a server and its workers play. It
// keeps the index in step, and writes what happens into the outcome.
class Jobs {
 public:
  // Told when a claim ends other than by a match, so that the last cycle's usage is out of date.
  using OnRelease = std::function<void(const live::Claim& claim, std::int64_t now)>;

  Jobs(const Workload& workload, std::span<const negotiator::Machine> machines,
       negotiator::Index& index, Outcome& outcome, OnRelease on_release);

  std::optional<std::int64_t> next_arrival() const;
  std::optional<std::int64_t> next_end();
  // Each of these takes the one that is next.
  void arrive();
  void end();

  // Brings the index up to date for a cycle.
  void publish() { hosts_.publish(); }
  // Returns the job that was matched.
  JobNumber carry_out(const accountant::Match& match, const negotiator::Grant& grant,
                      std::int64_t now);
  void carry_out(const negotiator::Dismissal& dismissal, std::int64_t now);

  JobNumber number_of(const negotiator::JobId& id) const;
  std::size_t waiting() const { return waiting_; }
  std::size_t done() const { return arrived_ - present_.size(); }

 private:
  // A job between its arrival and its departure.
  struct Present {
    classad::Ad ad;  // as submitted
    std::int64_t queued = 0;
    std::int64_t starts = 0;
    std::optional<Tenancy> tenancy;
    Ending ending = Ending::completed;  // of this run, as things stand
    std::int64_t ends_at = 0;
    // The evictions since `progress_` last had this value.
    std::size_t progress_seen = 0;
    std::size_t futile_runs = 0;
  };
  using End = std::pair<std::int64_t, JobNumber>;
  using Key = std::tuple<std::int64_t, std::int64_t, std::string_view>;

  void enqueue(JobNumber number, classad::Ad ad, std::int64_t now);
  void requeue(JobNumber number, std::string_view slot, std::int64_t now);
  void depart(JobNumber number);
  void show(JobNumber number, classad::Ad ad);
  bool try_start(JobNumber number, std::int64_t now);
  void evict(JobNumber number, std::int64_t now);
  void release(const Tenancy& tenancy);
  void stop(JobNumber number, std::int64_t now);
  classad::Evaluator& evaluator_at(std::int64_t now);

  const Workload& workload_;
  negotiator::Index& index_;
  Outcome& outcome_;
  OnRelease on_release_;
  Hosts hosts_;
  Resubmitter resubmitter_;
  std::int64_t evaluator_time_ = 0;
  classad::Evaluator evaluator_{evaluator_time_};

  JobNumber arrived_ = 0;
  std::size_t waiting_ = 0;
  std::size_t progress_ = 0;  // arrivals, and runs that were not evicted
  boost::unordered_flat_map<JobNumber, std::unique_ptr<Present>> present_;
  boost::unordered_flat_map<Key, JobNumber> numbers_;
  boost::unordered_flat_map<std::string, JobNumber> holders_;        // by slot
  std::multimap<HostNumber, JobNumber> behind_victims_;              // matched, but not yet started
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;  // Some are out of date.
};

}  // namespace parley::simulator
