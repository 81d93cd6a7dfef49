#include "config/defaults.h"

#include <string_view>
#include <utility>

namespace parley::config {
namespace {

constexpr std::pair<std::string_view, std::string_view> kDefaults[] = {
    // Groups
    {"GROUP_ACCEPT_SURPLUS", "false"},
    {"GROUP_AUTOREGROUP", "false"},
    {"GROUP_SORT_EXPR",
     "ifThenElse(AccountingGroup=?=\"<none>\",3.4e+38,"
     "ifThenElse(GroupQuota>0,GroupResourcesInUse/GroupQuota,3.3e+38))"},
    {"NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION", "true"},

    // Weights, ranks and limits
    {"CHARGE_DOMINANT_RESOURCE", "false"},
    {"CONCURRENCY_LIMIT_DEFAULT", "2308032"},
    {"NEGOTIATOR_POST_JOB_RANK",
     "(RemoteOwner =?= UNDEFINED) * "
     "(ifthenElse(isUndefined(KFlops), 1000, Kflops) - SlotID - 1.0e10*(Offline=?=True))"},
    {"NEGOTIATOR_PRE_JOB_RANK",
     "(10000000 * My.Rank) + (1000000 * (RemoteOwner =?= UNDEFINED)) - (100000 * Cpus) - Memory"},
    {"NEGOTIATOR_USE_SLOT_WEIGHTS", "true"},
    {"SLOT_WEIGHT", "Cpus"},

    // Preemption
    {"ALLOW_PSLOT_PREEMPTION", "false"},
    {"GROUP_RECLAIM", "false"},
    {"NEGOTIATOR_MAX_HELD_FRACTION", "0.05"},
    {"NEGOTIATOR_CONSIDER_EARLY_PREEMPTION", "false"},
    {"NEGOTIATOR_CONSIDER_PREEMPTION", "true"},
    {"PREEMPTION_RANK",
     "(RemoteUserPrio * 1000000) - ifThenElse(isUndefined(TotalJobRuntime), 0, TotalJobRuntime)"},
    {"PREEMPTION_REQUIREMENTS", "False"},

    // Placement
    {"LOCALITY_DELAYS", "0"},
    {"LOCALITY_LEVELS", "Machine, NodeGroup, Rack"},

    // Priorities
    {"DEFAULT_PRIO_FACTOR", "1000"},
    {"NICE_USER_ACCOUNTING_GROUP_NAME", "nice-user"},
    {"NICE_USER_PRIO_FACTOR", "1e10"},
    {"PRIORITY_HALFLIFE", "86400"},
    {"REMOTE_PRIO_FACTOR", "1e7"},

    // The ledger
    {"LEDGER_RETENTION_DAYS", "400"},

    // Reservations
    {"RESERVATION_AGENT", "try-many"},
    {"RESERVATION_AT_END", "move"},
    {"RESERVATION_AVERAGE_LIMIT", "1"},
    {"RESERVATION_AVERAGE_WINDOW", "86400"},
    {"RESERVATION_DIRECTION", "early"},
    {"RESERVATION_DRAIN_TIME", "3600"},
    {"RESERVATION_ENFORCEMENT_WINDOW", "3600"},
    {"RESERVATION_INSTANT_LIMIT", "1"},
    {"RESERVATION_LISTERS", "*"},
    {"RESERVATION_MAX_PERIOD", "86400"},
    {"RESERVATION_POLICY", "capacity-over-time"},
    {"RESERVATION_REPLAN_GRACE", "300"},
    {"RESERVATION_SMOOTHNESS", "10"},
    {"RESERVATION_STEP", "1"},
    {"RESERVATION_SUBMITTERS", "*"},

    // Honoured only at these values
    {"FORCE_NEGOTIATOR_SLOT_WEIGHT", "false"},
    {"MATCH_WORKING_CM_SLOTS", "false"},
    {"NEGOTIATOR_CROSS_SLOT_PRIOS", "false"},
    {"NEGOTIATOR_DEPTH_FIRST", "false"},
    {"NEGOTIATOR_DISCOUNT_SUSPENDED_RESOURCES", "false"},
    {"NEGOTIATOR_IGNORE_JOB_RANKS", "false"},
    {"NEGOTIATOR_IGNORE_USER_PRIORITIES", "false"},
    {"NEGOTIATOR_STRICT_ENFORCE_QUOTA", "true"},
    {"NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD", "0"},

    // No part of a policy, but other values are built from them
    {"GROUP_QUOTA_MAX_ALLOCATION_ROUNDS", "3"},
    {"GROUP_QUOTA_ROUND_ROBIN_RATE", "1.0e100"},
    {"NEGOTIATOR_INTERVAL", "60"},
    {"NEGOTIATOR_MAX_TIME_PER_CYCLE", "1200"},
    {"NEGOTIATOR_MAX_TIME_PER_PIESPIN", "120"},
    {"NEGOTIATOR_MAX_TIME_PER_SCHEDD", "120"},
    {"NEGOTIATOR_MAX_TIME_PER_SUBMITTER", "60"},
    {"NEGOTIATOR_MIN_INTERVAL", "5"},
    {"NEGOTIATOR_TIMEOUT", "30"},
    {"NEGOTIATOR_UPDATE_INTERVAL", "300"},
    {"NEGOTIATOR_USE_WEIGHTED_DEMAND", "true"},

    // Local files
    {"LOCAL_CONFIG_DIR_EXCLUDE_REGEXP",
     R"(^((\..*)|(.*\.pl)|(.*\.py)|(.*\.sh)|(.*~)|(#.*)|(.*\.rpmsave)|(.*\.rpmnew)|)"
     R"((.*\.dpkg-old)|(.*\.dpkg-dist)|(.*\.cfsaved))$)"},
    {"REQUIRE_LOCAL_CONFIG_FILE", "true"},

    // Predefined for conditions and policy expressions
    {"ActivityTimer", "(time() - EnteredCurrentActivity)"},
    {"HOUR", "3600"},
    {"IsCollector", "false"},
    {"IsMaster", "false"},
    {"IsMPI", "(TARGET.JobUniverse == $(MPI))"},
    {"IsNegotiator", "true"},
    {"IsSchedd", "false"},
    {"IsShadow", "false"},
    {"IsStartd", "false"},
    {"IsStarter", "false"},
    {"IsSubmit", "false"},
    {"IsTool", "false"},
    {"IsVanilla", "(TARGET.JobUniverse == $(VANILLA))"},
    {"IsVM", "(TARGET.JobUniverse == $(VM))"},
    {"IsWindows", "false"},
    {"MINUTE", "60"},
    {"MPI", "8"},
    {"StateTimer", "(time() - EnteredCurrentState)"},
    {"SUBSYSTEM", "NEGOTIATOR"},
    {"VANILLA", "5"},
    {"VM", "13"},
};

}  // namespace

void set_defaults(MacroTable& macros) {
  for (const auto& [name, text] : kDefaults) macros.set_default(name, text);
}

}  // namespace parley::config
