#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "config/policy.h"
#include "negotiator/pool/ids.h"
#include "negotiator/pool/resources.h"
#include "negotiator/snapshot.h"

// A snapshot as the rule sees it. Nothing here changes during the cycle.
namespace parley::negotiator {

class RunningJobs;
struct Terms;

enum class Availability : std::uint8_t {
  free,
  evictable,
  unavailable,  // promised, being vacated, or claimed and not to be preempted
};

struct Slot {
  const Machine* machine = nullptr;
  double weight = 0;  // 0 for a free partitionable slot, whose pieces are weighed instead
  SubmitterId holder = kNone;
  // The family of a free partitionable slot, and of the dynamic slots in use on it.
  std::uint32_t family = kNone;
  Availability availability = Availability::free;
  bool carvable = false;
  bool vacating = false;  // its job is on the way out

  bool returns_to_parent() const { return family != kNone && !carvable; }
};

// A partitionable slot with the dynamic slots that were carved from it: one machine.
struct Family {
  SlotId parent = kNone;
  std::uint32_t carver = 0;
  std::vector<SlotId> children;
  Amounts whole;
  double whole_weight = 0;
};

struct Submitter {
  std::string name;
  config::GroupId group = config::kRootGroup;
  double demand = 0;
  JobIndex first_job = 0;  // These two bound their queue in Pool::jobs.
  JobIndex end_job = 0;
};

struct QueuedJob {
  const Job* job = nullptr;
  std::size_t place = 0;  // the caller's number for it
  // Jobs of one kin have the same base and the same names among their own attributes.
  std::uint64_t kin = 0;
  const Terms* terms = nullptr;
};

// What a job is known to wait for, so that a cycle need not search for it.
enum class Sleep : std::uint8_t {
  awake,
  for_room,     // it fits no free room, and nothing can be evicted
  for_machine,  // it fits no machine, even an empty one
};

using ClusterKey = std::pair<std::int64_t, std::string_view>;

inline ClusterKey cluster_of(const Job& job) { return {job.id.cluster, job.id.schedd}; }

// Names in the order that they were first added.
class NameSet {
 public:
  void add(std::span<const classad::Name> names) {
    for (const classad::Name name : names) {
      if (name.key() >= present_.size()) present_.resize(name.key() + 1);
      if (!present_[name.key()]) list_.push_back(name);
      present_[name.key()] = true;
    }
  }
  const std::vector<classad::Name>& list() const { return list_; }

 private:
  std::vector<classad::Name> list_;
  std::vector<bool> present_;
};

struct Pool {
  std::vector<Slot> slots;  // by host, then name
  // These are by slot too. They stand apart so that Slot, which searches read, stays small.
  std::vector<Amounts> amounts;                    // only if there are families
  std::vector<classad::Value> concurrency_limits;  // what each holder takes

  std::vector<Family> families;
  std::vector<Carver> carvers;
  std::vector<classad::Name> resources;
  double size = 0;  // the weight of all slots, and so the root's quota

  std::vector<Submitter> submitters;  // all with idle jobs or claims, by name
  std::vector<QueuedJob> jobs;        // the idle ones, by submitter and then in queue order

  std::vector<Sleep> sleep;  // by job; empty if all are awake

  bool any_claim_outranked = false;      // a machine might evict for a job that it ranks higher
  bool any_terms = false;                // among the idle jobs
  const RunningJobs* running = nullptr;  // never null
  std::shared_ptr<const void> readings;  // keeps the terms and running jobs, unless an Index does

  // At least every name that some ad of that kind defines.
  std::vector<classad::Name> machine_names;
  std::vector<classad::Name> job_names;

  // Its place in `resources`, or their count if it is not there.
  std::size_t resource_index(classad::Name name) const {
    return std::ranges::find(resources, name) - resources.begin();
  }
  const Family& family_of(SlotId slot) const { return families[slots[slot].family]; }
  const Carver& carver_of(SlotId slot) const { return carvers[family_of(slot).carver]; }
};

// The circumstances in which a pool is read and its cycle is run.
struct Reading {
  const config::Policy& policy;
  std::int64_t now = 0;
  unsigned threads = 1;
  Warnings& warnings;
  const Commitments* commitments = nullptr;  // given for a cycle
};

}  // namespace parley::negotiator
