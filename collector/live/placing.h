#pragma once

#include <optional>
#include <vector>

#include "collector/live/queue.h"
#include "collector/live/slots.h"
#include "negotiator/placement/wishes.h"

// What the server itself must know of a job's placement.
namespace parley::live {

// None if they are malformed, as a reload can make them.
negotiator::Wishes wishes_of(const classad::Ad& job, const Settings& settings, std::int64_t now);

// 1 for a job of no gang.
std::int64_t gang_size_of(const classad::Ad& job, std::int64_t now);

// How many must run for this member to start: fewer than GangSize, if so many have completed that
// the rest could never reach it.
std::int64_t members_needed(const Queue& queue, JobKey member, std::int64_t now);

// Whether the server made it from a daemon template.
bool is_daemon_job(const classad::Ad& job);

std::vector<SharedClaim> claims_of(const Cluster& cluster, const Slots& slots);

// Where every slot weighs 1, a victim that is shown would count beside the job that has its room.
inline bool shows_victims(const config::Policy& policy) { return policy.use_slot_weights.value; }

// The job as the negotiator sees it, if at all. With a claim it counts as running, started or not.
std::optional<classad::Ad> negotiated_ad(const Job& job, const Slots& slots,
                                         const config::Policy& policy);

}  // namespace parley::live
