#pragma once

#include <optional>
#include <vector>

#include "negotiator/placement/wishes.h"
#include "tests/negotiator/oracle/slots.h"

namespace parley::negotiator::oracle {

// A job and what it asks of placement. One that is malformed asks nothing, and never starts.
struct Asker {
  Asker(const Pool& pool, const Job& asking);

  const Job* job = nullptr;
  config::GroupId group = config::kRootGroup;
  Wishes wishes;
  bool malformed = false;
  config::PriorityClass priority_class;

  std::int32_t priority() const { return priority_class.priority; }
  bool shares_cluster_with(const Asker& other) const {
    return job->id.cluster == other.job->id.cluster && job->id.schedd == other.job->id.schedd;
  }
};

// A job that runs, or that this cycle has placed.
struct Guest : Asker {
  std::optional<std::size_t> host;   // empty if its machine is not in the pool
  std::optional<std::size_t> claim;  // the slot that it holds
  bool leaving = false;
};
using Guests = std::vector<Guest>;

Guests read_guests(const Pool& pool, const std::vector<Slot>& slots);

// Null if no job says that it runs there.
const Guest* guest_in(const Guests& guests, std::size_t claim);
void evict_guest(Guests& guests, std::size_t claim);

// How many of the job's cluster run, and are not leaving.
int staying_in_cluster(const Guests& guests, const Asker& job);

// The slots that a match can name.
std::vector<std::size_t> hosts_among(const std::vector<Slot>& slots);

// What the job alone says that it takes. It is one core unless it says more.
double requested(const Reader& read, const Ad& job, std::string_view resource);

}  // namespace parley::negotiator::oracle
