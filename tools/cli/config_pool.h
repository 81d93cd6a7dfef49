#pragma once

#include <cstdint>
#include <vector>

#include "accountant/cycle.h"
#include "config/check/tree.h"
#include "negotiator/snapshot.h"

// What `parley config check` learns from ads.
namespace parley::cli {

struct PoolStudy {
  std::vector<accountant::GroupShare> groups;
  config::PoolFigures figures;
};

// Runs a cycle with no jobs. Its warnings become findings.
PoolStudy study_pool(const config::Policy& policy, std::span<const negotiator::Machine> machines,
                     std::int64_t now, config::Findings& findings);

// Finds what policy expressions read and no ad defines. Where the snapshot lacks machines or jobs,
// the attributes that such ads usually have stand in.
void check_attributes(const config::Policy& policy, const negotiator::Snapshot& snapshot,
                      config::Findings& findings);

}  // namespace parley::cli
