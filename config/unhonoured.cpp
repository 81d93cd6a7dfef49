#include "config/unhonoured.h"

#include <array>

#include <fmt/format.h>

#include "classad/support/text.h"

namespace parley::config {
namespace {

struct Unhonoured {
  std::string_view knob;
  std::string_view instead;
};

constexpr std::array kUnhonoured = {
    Unhonoured{"FORCE_NEGOTIATOR_SLOT_WEIGHT", "a slot's own SlotWeight comes before SLOT_WEIGHT"},
    Unhonoured{"MATCH_WORKING_CM_SLOTS", "slots are not set apart by their working manager"},
    Unhonoured{"NEGOTIATOR_CLASSAD_USER_MAP_NAMES", "userMap() has no maps"},
    Unhonoured{"NEGOTIATOR_CROSS_SLOT_PRIOS", "a slot does not see its neighbours' priorities"},
    Unhonoured{"NEGOTIATOR_DEPTH_FIRST", "the ranks alone choose among machines"},
    Unhonoured{"NEGOTIATOR_DISCOUNT_SUSPENDED_RESOURCES", "suspended slots count as used"},
    Unhonoured{"NEGOTIATOR_IGNORE_JOB_RANKS", "a job's Rank always counts"},
    Unhonoured{"NEGOTIATOR_IGNORE_USER_PRIORITIES", "submitters always share by priority"},
    Unhonoured{"NEGOTIATOR_MATCH_EXPRS", "nothing is added to the ads of a match"},
    Unhonoured{"NEGOTIATOR_STRICT_ENFORCE_QUOTA", "a cap always binds the groups below it"},
    Unhonoured{"NEGOTIATOR_SUBMITTER_CONSTRAINT", "only NEGOTIATOR_JOB_CONSTRAINT leaves jobs out"},
    Unhonoured{"NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD", "slots about to shut down stay on offer"},
};

bool is_at_default(std::string_view knob, KnobReader& knobs) {
  const Macro* usual = knobs.macros().find_default(knob);
  try {
    if (usual == nullptr) return knobs.text(knob).value.empty();
    return knobs.boolean(knob).value == equal_ignoring_case(usual->text, "true");
  } catch (const Error&) {
    return false;  // A knob that we ignore is no reason to stop.
  }
}

}  // namespace

void warn_of_unhonoured_knobs(KnobReader& knobs, Warnings& warnings) {
  for (const auto& [knob, instead] : kUnhonoured) {
    const Macro* macro = knobs.macros().find(knob);
    if (macro == nullptr || macro->where.line == 0 || is_at_default(knob, knobs)) continue;
    warnings.push_back({macro->where, fmt::format("{} is ignored, so matches may differ from "
                                                  "HTCondor's: in Parley {}",
                                                  macro->name, instead)});
  }
}

}  // namespace parley::config
