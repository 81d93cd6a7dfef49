#pragma once

#include <deque>
#include <string>
#include <vector>

#include "classad/io/read.h"
#include "config/policy.h"
#include "negotiator/snapshot.h"

namespace parley::collector {

// The machine and job ads of a pool's dumps: one for each slot name, and one for each job of each
// schedd.
class AdStore {
 public:
  // Ads of another MyType are skipped. One that does not say what it is, such as a slot with no
  // Name, is left out with a warning. Of two ads for one slot or job, the newer stands.
  AdStore(std::vector<classad::AdFile> machines, std::vector<classad::AdFile> jobs,
          unsigned threads, Warnings& warnings);
  AdStore(const AdStore&) = delete;
  AdStore& operator=(const AdStore&) = delete;

  // Adds the jobs that daemon templates call for. One that its machine should lose is named in a
  // warning, and is left out if it has not started.
  void settle_daemons(const config::Policy& policy, std::int64_t now, Warnings& warnings);

  negotiator::Snapshot snapshot() const { return {machines_, jobs_}; }
  // Their origins still view this store.
  std::vector<negotiator::Job> take_jobs() { return std::move(jobs_); }

 private:
  std::deque<std::string> file_names_;
  std::vector<negotiator::Machine> machines_;
  std::vector<negotiator::Job> jobs_;
};

}  // namespace parley::collector
