#pragma once

#include "negotiator/share/shares.h"

// When a running job may be evicted for a waiting one. Judging by the state after the move is what
// keeps slots from being traded back and forth.
namespace parley::negotiator {

struct Fairness {
  bool fair = false;
  bool reclaims = false;  // across groups, and the taker's branch stays within its quota
  bool spared = false;    // the victim's subgroup is within its quota while a sibling is not
};

// Judges handing the victim's claim to the taker, once the `earlier` victims of the same match are
// gone. A higher cost or a heavier claim is never fairer, and across groups all holders with no
// floor get the same answer.
Fairness judge_move(const Shares& shares, SubmitterId taker, double cost, const Victim& victim,
                    Victims earlier);

}  // namespace parley::negotiator
