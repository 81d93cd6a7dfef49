#pragma once

#include <vector>

#include "collector/protocol.h"
#include "tools/cli/pool_client.h"

namespace parley::cli {

std::int64_t reserve_cluster(PoolClient& pool);

// Queues the jobs of a reserved cluster, and writes their submit events. If the answer is lost it
// asks again, which cannot queue them twice.
protocol::Receipt queue_jobs(PoolClient& pool, std::int64_t cluster, std::vector<classad::Ad> jobs);

}  // namespace parley::cli
