#include "config/macro/templates.h"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "config/macro/security_templates.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

struct Category {
  std::string_view name;
  std::string_view templates;
};

constexpr std::array kCategories = {
    Category{"EXPERIMENTAL", "CollectorNode HAD HADFixedPort HADReplication HADSharedPort"},
    Category{"FEATURE",
             "ADSTASH AssignAccountingGroup ChildCollector CommonCloudAttributesAWS "
             "CommonCloudAttributesGoogle ContinuousCronHook DefaultCheckpointDestination "
             "GANGLIA GPUs GPUsMonitor HPC_ANNEX JobsHaveInstanceIDs KRB Monitor OAUTH "
             "OneShotCronHook PartitionableSlot PelicanCache PelicanRetryPolicy PeriodicCronHook "
             "POLICY_EXPR_FRAGMENTS POLICY_HOURS_TO_START REMOTE_CONFIG REMOTE_RUNTIME_CONFIG "
             "ScheddCronContinuous ScheddCronOneShot ScheddCronPeriodic ScheddUsermapFile "
             "SetJobAttrFromUsermap StartdCronContinuous StartdCronOneShot StartdCronPeriodic "
             "StaticSlots TESTINGMODE_POLICY_VALUES UWCS_DESKTOP_POLICY_VALUES"},
    Category{"POLICY",
             "ALWAYS_RUN_JOBS DESKTOP DESKTOP_HOURS DESKTOP_IDLE HOLD_IF_CPUS_EXCEEDED "
             "HOLD_IF_DISK_EXCEEDED HOLD_IF_MEMORY_EXCEEDED HOLD_IF_RUNTIME_EXCEEDS "
             "LIMIT_JOB_RUNTIMES OnlyRegisteredCheckpointDestinations PREEMPT_IF "
             "PREEMPT_IF_CPUS_EXCEEDED PREEMPT_IF_DISK_EXCEEDED PREEMPT_IF_MEMORY_EXCEEDED "
             "PREEMPT_IF_RUNTIME_EXCEEDS STARTD_PUBLISH_CpusUsage UWCS_DESKTOP WANT_HOLD_IF"},
    Category{"ROLE",
             "CentralManager Execute get_htcondor_central_manager get_htcondor_execute "
             "get_htcondor_submit Personal Submit"},
    Category{"SECURITY",
             "FIPS get_htcondor_idtokens HOST_BASED recommended recommended_v24_0 "
             "recommended_v9_0 STRONG USER_BASED WITH_AUTHENTICATION"},
    Category{"UPGRADE", "DISCARD DISCARD_VMWARE DISCARDIF DISCARDIFX DISCARDX"},
};

struct Effect {
  std::string_view of;
  std::string_view knob;
  std::string_view text;
};

constexpr std::string_view kNeverPreempt = "POLICY:ALWAYS_RUN_JOBS";
constexpr std::string_view kTestingValues = "FEATURE:TESTINGMODE_POLICY_VALUES";
constexpr std::string_view kDesktopValues = "FEATURE:UWCS_DESKTOP_POLICY_VALUES";
constexpr std::string_view kDesktop = "POLICY:UWCS_DESKTOP";

constexpr std::array kEffects = {
    Effect{kNeverPreempt, "NEGOTIATOR_CONSIDER_PREEMPTION", "False"},
    Effect{kNeverPreempt, "PREEMPTION_REQUIREMENTS", "False"},
    Effect{kTestingValues, "TESTINGMODE_PREEMPTION_RANK", "0"},
    Effect{kTestingValues, "TESTINGMODE_PREEMPTION_REQUIREMENTS", "False"},
    // Nice jobs always yield; others after an hour, to a user of their group who is 20% better.
    Effect{kDesktopValues, "UWCS_PREEMPTION_REQUIREMENTS",
           "(RemoteGroup =?= SubmitterGroup && time() - EnteredCurrentState > $(HOUR) && "
           "RemoteUserPrio > 1.2 * TARGET.SubmitterUserPrio) || MY.NiceUser == true"},
    Effect{kDesktop, "PREEMPTION_REQUIREMENTS", "$(UWCS_PREEMPTION_REQUIREMENTS)"},
};

// The desktop templates keep the default ranks, under names that a site can override.
constexpr std::array<std::string_view, 3> kDesktopRanks = {
    "NEGOTIATOR_PRE_JOB_RANK", "NEGOTIATOR_POST_JOB_RANK", "PREEMPTION_RANK"};

void apply_template(std::string_view name, const Location& where, MacroTable& macros) {
  const bool is_desktop = equal_ignoring_case(name, kDesktop);
  if (is_desktop) apply_template(kDesktopValues, where, macros);
  for (const Effect& effect : kEffects) {
    if (equal_ignoring_case(effect.of, name)) macros.assign(effect.knob, effect.text, where);
  }
  for (const std::string_view rank : kDesktopRanks) {
    if (is_desktop) macros.assign(rank, fmt::format("$(UWCS_{})", rank), where);
    const Macro* usual = macros.find_default(rank);
    if (usual != nullptr && equal_ignoring_case(name, kDesktopValues)) {
      macros.assign(fmt::format("UWCS_{}", rank), usual->text, where);
    }
  }
}

// Empty for an unknown category.
std::string_view templates_of(std::string_view category) {
  for (const Category& known : kCategories) {
    if (equal_ignoring_case(known.name, category)) return known.templates;
  }
  return {};
}

struct TemplateUse {
  std::string_view name;
  std::string_view arguments;
};

// The parts of "A, B(x, y) C".
std::vector<TemplateUse> template_uses(std::string_view list, const Location& where) {
  std::vector<TemplateUse> uses;
  while (!list.empty()) {
    const std::size_t open = std::min(list.find('('), list.size());
    for (const std::string_view name : split_list(list.substr(0, open))) uses.push_back({name});
    if (open == list.size()) break;
    const std::size_t close = find_unnested(list, open + 1, ")");
    if (close == std::string_view::npos) {
      throw Error(where, "a template's arguments never end; add the closing parenthesis");
    }
    if (!uses.empty()) uses.back().arguments = list.substr(open + 1, close - open - 1);
    list.remove_prefix(close + 1);
  }
  return uses;
}

}  // namespace

bool is_template(std::string_view name) {
  const std::vector<std::string_view> parts = split_list(name, ":");
  if (parts.empty()) return false;
  const std::string_view known = templates_of(parts[0]);
  return parts.size() == 1 ? !known.empty() : is_among(parts[1], known);
}

void use_templates(std::string_view category, std::string_view templates, const Location& where,
                   MacroTable& macros) {
  const std::string_view known = templates_of(category);
  if (known.empty()) {
    throw Error(where, fmt::format("{} is not a category of templates; write use ROLE, FEATURE, "
                                   "POLICY or SECURITY, then a colon and the template",
                                   excerpt(category)));
  }
  for (const auto& [name, arguments] : template_uses(templates, where)) {
    if (!is_among(name, known)) {
      const std::optional<std::string_view> meant = nearest(name, split_list(known));
      throw Error(where, fmt::format("use {} has no template {}; {}", category, excerpt(name),
                                     meant ? fmt::format("did you mean {}?", *meant)
                                           : "correct the name or remove the line"));
    }
    apply_template(fmt::format("{}:{}", category, name), where, macros);
    apply_security_template(name, arguments, where, macros);
  }
}

}  // namespace parley::config
