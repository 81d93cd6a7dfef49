#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "accountant/standings.h"
#include "config/policy.h"
#include "negotiator/plan.h"
#include "negotiator/snapshot.h"
#include "negotiator/vectors.h"

namespace parley::negotiator {

// How to do the work. No option changes a decision.
struct Options {
  unsigned threads = 1;
  InstructionSet instructions = available_instruction_sets().back();
  bool study_shapes = false;                         // fill Work::attributes
  std::function<void(std::string_view)> phase_done;  // lets the caller time the phases
  bool explain = true;                               // fill Plan::waiting
  bool list_grants = false;                          // fill Plan::grants
};

// One cycle, by the rule in docs/sharing.md. Equal arguments give an equal plan, in any order of
// ads. It touches no file, socket or clock. An odd ad earns a warning; it throws Error only for a
// concurrency limit whose knob is no number.
Plan negotiate(const Snapshot& snapshot, const config::Policy& policy,
               const accountant::Standings& standings, std::int64_t now,
               const Options& options = {});

}  // namespace parley::negotiator
