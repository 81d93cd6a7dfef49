#pragma once

#include <cstddef>
#include <map>

#include "tests/negotiator/oracle/pool.h"

namespace parley::negotiator::oracle {

struct NaivePlan {
  accountant::Cycle cycle;
  // For each idle job left, by place in Pool::jobs: whether an empty machine would take it.
  std::map<std::size_t, bool> waiting;
};

// docs/sharing.md and docs/placement.md done the slow way: every turn counts afresh, and evaluates
// every job against every slot. It shares with the negotiator only the parsing of wishes, taints
// and images.
NaivePlan negotiate_naively(const Pool& pool);

}  // namespace parley::negotiator::oracle
