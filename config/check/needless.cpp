#include "config/check/needless.h"

#include <array>

#include "classad/support/text.h"

namespace parley::config {
namespace {

constexpr auto kNeedlessFamilies = std::to_array<Needless>({
    {"GROUP_QUOTA_MAX_ALLOCATION_ROUNDS GROUP_QUOTA_ROUND_ROBIN_RATE HFS_MAX_ALLOCATION_ROUNDS "
     "HFS_ROUND_ROBIN_RATE NEGOTIATOR_USE_WEIGHTED_DEMAND",
     "it hands out one match at a time, to whoever is furthest below their share"},
    {"NEGOTIATOR_MAX_TIME_PER_CYCLE NEGOTIATOR_MAX_TIME_PER_PIESPIN NEGOTIATOR_MAX_TIME_PER_SCHEDD "
     "NEGOTIATOR_MAX_TIME_PER_SUBMITTER",
     "every cycle runs to its end"},
    {"NEGOTIATOR_CYCLE_DELAY NEGOTIATOR_MIN_INTERVAL", "a cycle starts when something changes"},
    {"NEGOTIATOR_MATCHLIST_CACHING PREEMPTION_RANK_STABLE PREEMPTION_REQUIREMENTS_STABLE "
     "SIGNIFICANT_ATTRIBUTES ADD_SIGNIFICANT_ATTRIBUTES REMOVE_SIGNIFICANT_ATTRIBUTES",
     "it sees for itself which results can be reused"},
    {"NEGOTIATOR_PREFETCH_REQUESTS NEGOTIATOR_PREFETCH_REQUESTS_MAX_TIME "
     "NEGOTIATOR_PREFETCH_REQUESTS_TIMEOUT NEGOTIATOR_RESOURCE_REQUEST_LIST_SIZE "
     "NEGOTIATOR_SOCKET_CACHE_SIZE USE_RESOURCE_REQUEST_COUNTS",
     "a cycle has the whole queue at hand"},
    {"MAX_ACCOUNTANT_DATABASE_SIZE", "LEDGER_RETENTION_DAYS bounds its ledger"},
    {"NEGOTIATOR_READ_CONFIG_BEFORE_CYCLE", "'parley reload' reads the configuration again"},
});

}  // namespace

const std::map<std::string, Needless, std::less<>>& needless_knobs() {
  static const auto by_name = [] {
    std::map<std::string, Needless, std::less<>> knobs;
    for (const auto& [names, because] : kNeedlessFamilies) {
      for (const std::string_view name : split_list(names)) knobs[to_lower(name)] = {name, because};
    }
    return knobs;
  }();
  return by_name;
}

}  // namespace parley::config
