#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "classad/evaluate.h"
#include "config/policy.h"

namespace parley::negotiator {

// The group that a job is charged to.
config::GroupId group_of_job(const classad::Scope& job, const config::Policy& policy,
                             classad::Evaluator& evaluator);

// Checks the wishes of job after job, as for a submission. A job that agrees with the one before on
// all that was read there is not read again.
class WishChecker {
 public:
  // Without a policy, it checks only what does not depend on the pool.
  WishChecker(const config::Policy* policy, std::int64_t now) : policy_(policy), evaluator_(now) {}

  // Throws what read_wishes throws.
  void check(const classad::Scope& job);

 private:
  class Witness;
  using Reads = std::vector<std::pair<classad::Name, std::optional<classad::Expr>>>;

  const config::Policy* policy_;
  classad::Evaluator evaluator_;
  Reads passed_;  // empty if the next job must be read
};

}  // namespace parley::negotiator
