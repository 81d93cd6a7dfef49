#pragma once

#include <optional>

#include "classad/evaluate.h"
#include "config/policy.h"
#include "negotiator/pool/resources.h"

namespace parley::negotiator {

// What a piece, or a dynamic slot, takes of its partitionable machine.
struct Portion {
  const Amounts& piece;
  const Amounts& machine;
  double machine_weight = 0;
};

// The one weight function, behind quotas, usage, ceilings and demand. `slot` shows the resources to
// be weighed. Empty where SlotWeight is negative or no number; such a slot counts kOddWeight.
std::optional<double> weigh(const config::Policy& policy, classad::Evaluator& evaluator,
                            const classad::Scope& slot, const Portion* portion = nullptr);

inline constexpr double kOddWeight = 1;
inline constexpr double kHeaviest = 1e15;  // More is odd too, as sums would overflow.

}  // namespace parley::negotiator
