#include "tests/negotiator/oracle/guests.h"

#include <algorithm>

#include "classad/support/text.h"

namespace parley::negotiator::oracle {

Asker::Asker(const Pool& pool, const Job& asking)
    : job(&asking), group(pool.policy.group_of(Reader(pool).submitter(asking.ad))) {
  classad::Evaluator evaluator(pool.now);
  try {
    wishes = read_wishes(asking.ad, group, pool.policy, evaluator);
  } catch (const Error&) {
    malformed = true;
  }
  if (const auto id = wishes.priority_class) priority_class = pool.policy.placement->classes[*id];
}

Guests read_guests(const Pool& pool, const std::vector<Slot>& slots) {
  const Reader read(pool);
  Guests guests;
  for (const Job& job : pool.jobs) {
    const std::string name = read.text("RemoteHost", job.ad);
    if (read.number("JobStatus", job.ad) != 2 || name.empty()) continue;
    Guest& guest = guests.emplace_back(Guest{Asker(pool, job)});
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].name != name) continue;
      guest.host = slots[i].parent.value_or(i);
      if (!slots[i].holding.submitter.empty()) guest.claim = i;
      guest.leaving = guest.claim && slots[i].vacating;
    }
    for (std::size_t i = 0; i < slots.size() && !guest.host; ++i) {
      const bool same_machine = slots[i].name.ends_with(name.substr(name.find('@')));
      if (same_machine && !slots[i].parent) guest.host = i;
    }
  }
  return guests;
}

const Guest* guest_in(const Guests& guests, std::size_t claim) {
  for (const Guest& guest : guests) {
    if (guest.claim == claim) return &guest;
  }
  return nullptr;
}

void evict_guest(Guests& guests, std::size_t claim) {
  for (Guest& guest : guests) guest.leaving = guest.leaving || guest.claim == claim;
}

int staying_in_cluster(const Guests& guests, const Asker& job) {
  return static_cast<int>(std::count_if(guests.begin(), guests.end(), [&](const Guest& guest) {
    return !guest.leaving && guest.shares_cluster_with(job);
  }));
}

std::vector<std::size_t> hosts_among(const std::vector<Slot>& slots) {
  std::vector<std::size_t> hosts;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (!slots[slot].parent) hosts.push_back(slot);
  }
  return hosts;
}

double requested(const Reader& read, const Ad& job, std::string_view resource) {
  const double amount = read.number("Request" + std::string(resource), job);
  if (amount > 0) return amount;
  return equal_ignoring_case(resource, "Cpus") ? 1 : 0;
}

}  // namespace parley::negotiator::oracle
