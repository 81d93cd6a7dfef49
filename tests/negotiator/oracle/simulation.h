#pragma once

#include <string>

#include "tests/negotiator/oracle/slots.h"

namespace parley::negotiator::oracle {

// A pool whose machines and schedds carry out matches. Jobs run until they are evicted or
// dismissed, and then queue again.
class Simulation {
 public:
  explicit Simulation(Pool pool) : pool_(std::move(pool)) {}

  Pool& pool() { return pool_; }
  const Pool& pool() const { return pool_; }
  const Job& job_of(const accountant::Match& match) const;

  // Returns the units of concurrency limits that the job takes. Throws Error if the job is not
  // idle, the slot is taken, or the job's piece does not fit.
  Amounts start(const accountant::Match& match);
  // Frees a slot that start() gave.
  void dismiss(const Dismissal& dismissal);
  // Lets priorities follow the usage that the cycle left.
  void pass_time(const accountant::Cycle& cycle, std::int64_t seconds);

 private:
  std::vector<Machine>::iterator find_slot(const std::string& name);
  void requeue(const std::string& slot, const std::string& submitter);
  void run_on(Machine& slot, const Job& job, const std::string& submitter, const Amounts& limits);

  Pool pool_;
  int carved_ = 0;
};

}  // namespace parley::negotiator::oracle
