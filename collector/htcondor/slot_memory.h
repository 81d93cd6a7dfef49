#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "negotiator/snapshot.h"

namespace parley::htcondor {

// A collector that restarts knows no slot until its startd reports again, which may take a whole
// update interval. The jobs there run on, so meanwhile the slots count as they were last seen.
class SlotMemory {
 public:
  explicit SlotMemory(std::int64_t update_interval) : update_interval_(update_interval) {}

  // Returns the slots and, off offer, those that are only missing. `collector_started` is empty if
  // the collector has no ad of its own, as in its first seconds.
  std::vector<negotiator::Machine> complete(std::vector<negotiator::Machine> slots,
                                            std::optional<std::int64_t> collector_started,
                                            std::int64_t now);

 private:
  std::int64_t update_interval_;
  std::vector<negotiator::Machine> last_;
  std::int64_t last_time_ = 0;
  std::optional<std::int64_t> last_start_;
  std::unordered_map<std::string, std::int64_t> missing_since_;
};

}  // namespace parley::htcondor
