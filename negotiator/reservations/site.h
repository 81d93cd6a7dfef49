#pragma once

#include "negotiator/reservations/inventory.h"
#include "negotiator/reservations/plans.h"

namespace parley::reservations {

// All that planning for one group looks at.
struct Site {
  const Plans& plans;
  const Inventory& inventory;
  const config::PlanRules& rules;
  Resources capacity;
  std::int64_t now = 0;

  // What a request is planned as though it were gone.
  std::vector<Use> uses_replaced_by(const Reservation& wanted) const {
    const Reservation* old = plans.find(wanted.id);
    return old != nullptr ? old->uses() : std::vector<Use>();
  }
};

}  // namespace parley::reservations
