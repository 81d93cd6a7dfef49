#pragma once

#include <map>
#include <string>

#include "tests/negotiator/oracle/slots.h"

namespace parley::negotiator::oracle {

// A pool whose machines and schedds carry out matches. Jobs run until they are evicted, and then
// queue again.
class Simulation {
 public:
  explicit Simulation(Pool pool) : pool_(std::move(pool)) {}

  const Pool& pool() const { return pool_; }
  const Job& job_of(const accountant::Match& match) const;

  // Returns the units of concurrency limits that the job takes. Throws Error if the job is not
  // idle, the slot is taken, or the job's piece does not fit.
  Amounts start(const accountant::Match& match);
  // Lets priorities follow the usage that the cycle left.
  void pass_time(const accountant::Cycle& cycle, std::int64_t seconds);

 private:
  std::vector<Machine>::iterator find_slot(const std::string& name);
  void requeue(const accountant::Eviction& eviction);
  void run_on(Machine& slot, const Job& job, const std::string& submitter, const Amounts& limits);

  Pool pool_;
  std::map<std::string, Job> running_;  // by slot
  int carved_ = 0;
};

}  // namespace parley::negotiator::oracle
