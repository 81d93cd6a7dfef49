#include "negotiator/pool/pool.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/pool/families.h"
#include "negotiator/pool/read_jobs.h"
#include "negotiator/pool/read_slots.h"

namespace parley::negotiator {
namespace {

void add_submitters(Pool& pool, const IdleJobs& queues, const config::Policy& policy) {
  for (const auto& [name, jobs] : queues) {
    Submitter submitter{name, policy.group_of(name)};
    submitter.first_job = static_cast<JobIndex>(pool.jobs.size());
    for (const IdleJob& idle : jobs) {
      pool.jobs.push_back(idle.job);
      submitter.demand += idle.demand;
    }
    submitter.end_job = static_cast<JobIndex>(pool.jobs.size());
    pool.submitters.push_back(std::move(submitter));
  }
}

}  // namespace

Pool read_pool(const Snapshot& snapshot, const Reading& reading) {
  Pool pool;
  const std::vector<SlotFacts> facts = read_slots(snapshot.machines, reading, pool.machine_names);
  IdleJobs queues = read_jobs(snapshot.jobs, reading, pool.job_names);

  // Whoever holds a slot is a submitter too, with or without idle jobs.
  const std::string& domain = reading.policy.uid_domain.value;
  boost::unordered_flat_map<std::string_view, SubmitterId> holders;
  for (const SlotFacts& slot : facts) {
    const std::string_view holder = text_of(slot.holder);
    if (!holder.empty() && holders.try_emplace(holder).second) {
      queues.try_emplace(with_domain(holder, domain));
    }
  }
  add_submitters(pool, queues, reading.policy);
  for (auto& [holder, id] : holders) {
    const auto submitter = std::ranges::lower_bound(pool.submitters, with_domain(holder, domain),
                                                    {}, &Submitter::name);
    id = static_cast<SubmitterId>(submitter - pool.submitters.begin());
  }

  pool.slots.reserve(facts.size());
  for (const SlotFacts& slot : facts) {
    const std::string_view holder = text_of(slot.holder);
    pool.slots.push_back({.machine = slot.machine,
                          .weight = slot.weight,
                          .holder = holder.empty() ? kNone : holders.at(holder),
                          .availability = slot.availability,
                          .concurrency_limits = slot.concurrency_limits});
  }
  join_families(pool, facts, reading);
  return pool;
}

}  // namespace parley::negotiator
