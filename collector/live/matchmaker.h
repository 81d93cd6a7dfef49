#pragma once

#include <memory>
#include <optional>

#include "collector/live/reasons.h"
#include "collector/live/slots.h"
#include "negotiator/index.h"

namespace parley::live {

// What has changed since the last cycle began. It shares nothing with the pool that can change.
struct CycleInput {
  std::int64_t now = 0;
  accountant::Standings standings;
  std::optional<config::Policy> policy;  // if it is new
  SlotChanges slots;
  std::vector<JobKey> withdrawn_jobs;
  std::vector<JobRecord> jobs;                         // that wait or have a claim
  std::optional<negotiator::Commitments> commitments;  // if they are new
  std::int64_t sweep_interval = 0;
};

// Adds the slot, and its dynamic slots, as the negotiator sees them.
void add_machines(const SlotView& slot, const config::Policy& policy, classad::Evaluator& evaluator,
                  std::vector<negotiator::Machine>& machines);

// Keeps the negotiator's index between cycles. It is given every input, in order, on one thread.
class Matchmaker {
 public:
  explicit Matchmaker(std::string schedd) : schedd_(std::move(schedd)) {}

  // `between_phases` may throw, to give up the cycle; the input has been taken in all the same.
  negotiator::Plan negotiate(CycleInput input,
                             const std::function<void(std::string_view)>& between_phases = {},
                             bool explain = false);
  // Of the plan that was just made with `explain`.
  SharedReasons take_reasons(negotiator::Plan& plan);

 private:
  void take_in(CycleInput& input);

  std::string schedd_;
  std::optional<negotiator::Index> index_;
  negotiator::Commitments commitments_;
  Reasons::Given given_;  // to the last cycle
};

}  // namespace parley::live
