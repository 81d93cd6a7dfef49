#include "negotiator/pool/assemble.h"

#include <algorithm>
#include <set>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/pool/families.h"
#include "negotiator/pool/lookup.h"
#include "negotiator/pool/prefetch.h"
#include "negotiator/pool/submitter_name.h"

namespace parley::negotiator {
namespace {

void add_submitters(Pool& pool, std::set<std::string> names, const QueuesByName& queues,
                    const config::Policy& policy) {
  std::size_t jobs = 0;
  for (const auto& [name, queue] : queues) {
    names.insert(name);
    jobs += queue.size();
  }
  pool.jobs.reserve(jobs);
  for (const std::string& name : names) {
    Submitter submitter{name, policy.group_of(name)};
    submitter.first_job = static_cast<JobIndex>(pool.jobs.size());
    if (const auto queue = queues.find(name); queue != queues.end()) {
      for (const IdleJob& idle : queue->second) {
        pool.jobs.push_back(idle.queued);
        submitter.demand += idle.demand;
        pool.any_terms = pool.any_terms || idle.queued.terms != nullptr;
      }
    }
    submitter.end_job = static_cast<JobIndex>(pool.jobs.size());
    pool.submitters.push_back(std::move(submitter));
  }
}

// Returns the holders' names in order of first appearance; each slot has its holder's place there.
std::vector<std::string> add_slots(Pool& pool, std::span<const SlotFacts* const> slots,
                                   std::string_view domain) {
  std::vector<std::string> names;
  boost::unordered_flat_map<std::string_view, SubmitterId> places;
  pool.slots.reserve(slots.size());
  pool.concurrency_limits.reserve(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    // First the facts, and once they have arrived, the text that they point to.
    if (i + 2 * kAdsAhead < slots.size()) {
      prefetch_bytes(std::as_bytes(std::span(slots[i + 2 * kAdsAhead], 1)));
      __builtin_prefetch(text_of(slots[i + kAdsAhead]->holder).data());
    }
    const SlotFacts* facts = slots[i];
    pool.slots.push_back({.machine = facts->machine,
                          .weight = facts->weight,
                          .availability = facts->availability,
                          .vacating = facts->vacating});
    pool.any_claim_outranked = pool.any_claim_outranked || facts->may_be_outranked;
    pool.concurrency_limits.push_back(facts->concurrency_limits);
    const std::string_view holder = text_of(facts->holder);
    if (holder.empty()) continue;
    const auto [place, added] = places.try_emplace(holder, static_cast<SubmitterId>(names.size()));
    if (added) names.push_back(with_domain(holder, domain));
    pool.slots.back().holder = place->second;
  }
  return names;
}

std::vector<const SlotFacts*> in_stable_order(std::span<const SlotFacts> slots) {
  std::vector<std::pair<SlotKey, const SlotFacts*>> keyed;
  keyed.reserve(slots.size());
  for (const SlotFacts& facts : slots) {
    if (facts.in_pool) keyed.emplace_back(SlotKey(facts.machine->name), &facts);
  }
  // A merge sort gains most from dumps that are nearly in order.
  std::ranges::stable_sort(keyed, [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<const SlotFacts*> sorted(keyed.size());
  std::ranges::transform(keyed, sorted.begin(), [](const auto& entry) { return entry.second; });
  return sorted;
}

}  // namespace

Pool assemble_pool(std::span<const SlotFacts* const> slots, const NameSet& machine_names,
                   const JobTable& jobs, const Reading& reading) {
  Pool pool{.running = &jobs.running(),
            .machine_names = machine_names.list(),
            .job_names = jobs.names().list()};
  const std::vector<std::string> holders = add_slots(pool, slots, reading.policy.uid_domain.value);
  // Whoever holds a slot is a submitter too, with or without idle jobs.
  add_submitters(pool, {holders.begin(), holders.end()}, jobs.queues(), reading.policy);

  std::vector<SubmitterId> ids(holders.size());
  std::ranges::transform(holders, ids.begin(),
                         [&](const std::string& name) { return submitter_named(pool, name); });
  for (Slot& slot : pool.slots) {
    if (slot.holder != kNone) slot.holder = ids[slot.holder];
  }
  join_families(pool, slots, reading);
  return pool;
}

Pool read_pool(const Snapshot& snapshot, const Reading& reading) {
  std::vector<SlotFacts> facts(snapshot.machines.size());
  std::vector<SlotFacts*> unread;
  for (std::size_t i = 0; i < facts.size(); ++i) {
    facts[i].machine = &snapshot.machines[i];
    unread.push_back(&facts[i]);
  }
  NameSet machine_names;
  read_slots(unread, reading, machine_names);

  const auto jobs = std::make_shared<JobTable>();
  const auto job_at = [&](std::size_t place) { return QueuedJob{&snapshot.jobs[place], place}; };
  jobs->read(snapshot.jobs.size(), job_at, reading);
  Pool pool = assemble_pool(in_stable_order(facts), machine_names, *jobs, reading);
  pool.readings = jobs;
  return pool;
}

}  // namespace parley::negotiator
