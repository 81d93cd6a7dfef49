#include "negotiator/index.h"

#include <algorithm>

#include "negotiator/cycle/cycle.h"
#include "negotiator/index/indexed_jobs.h"
#include "negotiator/index/indexed_slots.h"
#include "negotiator/pool/assemble.h"
#include "negotiator/sleep/sleepers.h"

namespace parley::negotiator {

class Index::Contents {
 public:
  config::Policy policy;
  Sleepers sleepers;
  IndexedSlots slots{sleepers};
  IndexedJobs jobs;
  Commitments commitments;
};

Index::Index(config::Policy policy) : contents_(std::make_unique<Contents>()) {
  contents_->policy = std::move(policy);
}

Index::~Index() = default;

const config::Policy& Index::policy() const { return contents_->policy; }

void Index::set_policy(config::Policy policy) {
  contents_->policy = std::move(policy);
  contents_->slots.forget_readings();
  contents_->jobs.forget_readings();
  contents_->sleepers.note_new_policy();
}

void Index::put(Machine machine) { contents_->slots.put(std::move(machine)); }
void Index::put(Job job) { contents_->sleepers.note_new_job(contents_->jobs.put(std::move(job))); }
void Index::remove_machine(std::string_view name) { contents_->slots.remove(name); }
void Index::remove_job(const JobId& id) { contents_->jobs.remove(id); }
void Index::set_commitments(Commitments commitments) {
  contents_->commitments = std::move(commitments);
}

void Index::set_sweep_interval(std::int64_t seconds) {
  contents_->sleepers.set_sweep_interval(seconds);
}

const Job& Index::job(std::size_t place) const { return contents_->jobs.at(place); }

Plan Index::negotiate(const accountant::Standings& standings, std::int64_t now,
                      const Options& options) {
  Warnings warnings;
  const Reading reading{contents_->policy, now, std::max(options.threads, 1U), warnings,
                        &contents_->commitments};
  const std::span<const SlotFacts* const> slots = contents_->slots.read(reading);
  const JobTable& jobs = contents_->jobs.read(reading);
  if (options.phase_done) options.phase_done("update");
  Pool pool = assemble_pool(slots, contents_->slots.names(), jobs, reading);
  Sleepers& sleepers = contents_->sleepers;
  sleepers.catch_up(pool, reading);
  const std::size_t examined =
      options.explain ? 0 : sleepers.put_to_sleep(pool, standings, reading);
  Plan plan = run_cycle(pool, standings, reading, options);
  plan.work.searches += examined;
  return plan;
}

}  // namespace parley::negotiator
