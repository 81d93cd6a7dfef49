#include "negotiator/pool/weight.h"

#include <algorithm>

#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

std::optional<double> weigh(const config::Policy& policy, classad::Evaluator& evaluator,
                            const classad::Scope& slot, const Portion* portion) {
  if (!policy.use_slot_weights.value) return 1;

  const classad::Expr* own = slot.find(attr().slot_weight);
  std::optional<double> weight =
      evaluator.evaluate(own != nullptr ? *own : policy.slot_weight.value, slot).number();
  if (!weight || !(*weight >= 0 && *weight <= kHeaviest)) weight.reset();

  if (portion != nullptr && policy.charge_dominant_resource.value) {
    weight = weight.value_or(kOddWeight);
    for (std::size_t i = 0; i < portion->machine.size(); ++i) {
      if (portion->machine[i] <= 0) continue;
      weight = std::max(*weight, portion->machine_weight * portion->piece[i] / portion->machine[i]);
    }
  }
  return weight;
}

}  // namespace parley::negotiator
