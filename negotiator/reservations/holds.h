#pragma once

#include <cstdint>
#include <vector>

#include "negotiator/commitments.h"

namespace parley::reservations {

// The holds that the last cycle left, and what holding has cost.
struct HoldAccount {
  struct Entry {
    negotiator::Hold hold;
    double idle_core_seconds = 0;  // since the machine was held for this job

    bool operator==(const Entry&) const = default;
  };

  std::vector<Entry> entries;
  double idle_core_seconds = 0;  // of all holds there have been
  std::int64_t charged_until = 0;

  std::vector<negotiator::Hold> holds() const;
  // The cores that a cycle leaves idle count as idle until the next.
  void charge_until(std::int64_t now);
  // Charges the old ones, and takes those of a new plan.
  void replace(const std::vector<negotiator::Hold>& holds, std::int64_t now);

  bool operator==(const HoldAccount&) const = default;
};

}  // namespace parley::reservations
