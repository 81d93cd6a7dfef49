#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "negotiator/pool/pool.h"

namespace parley::negotiator {

struct IdleJob {
  const Job* job = nullptr;
  double priority = 0;
  double queued_at = 0;
  double demand = 0;
};

using IdleJobs = std::map<std::string, std::vector<IdleJob>, std::less<>>;

// Each submitter's idle jobs, in queue order. Adds the names that the jobs define.
IdleJobs read_jobs(std::span<const Job> jobs, const Reading& reading,
                   std::vector<classad::Name>& names);

// "ana" becomes "ana@domain". A name that has a domain keeps it.
std::string with_domain(std::string_view name, std::string_view domain);

}  // namespace parley::negotiator
