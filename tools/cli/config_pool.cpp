#include "tools/cli/config_pool.h"

#include <algorithm>
#include <map>

#include "classad/support/text.h"
#include "negotiator/negotiate.h"
#include "negotiator/pool/weight.h"
#include "negotiator/unknown_attributes.h"

namespace parley::cli {
namespace {

using classad::Name;
using config::Severity;

constexpr std::string_view kUsualOfMachines =
    "Activity Arch ChildCpus ChildMemory DetectedCpus DetectedMemory Disk FileSystemDomain "
    "HasFileTransfer LoadAvg Machine MaxJobRetirementTime MyCurrentTime MyType Name "
    "NumDynamicSlots "
    "OpSys OpSysAndVer OpSysMajorVer RemoteJobPrio Requirements SlotType SlotTypeID Start State "
    "TotalCpus TotalDisk TotalGPUs TotalLoadAvg TotalMemory TotalSlotCpus TotalSlotDisk "
    "TotalSlotGPUs TotalSlotMemory TotalSlots UidDomain";
constexpr std::string_view kUsualOfJobs =
    "ClusterId Cmd DiskUsage EnteredCurrentStatus GlobalJobId ImageSize JobPrio JobStatus "
    "MemoryUsage NumJobStarts Owner ProcId QDate RequestCpus RequestDisk RequestMemory "
    "Requirements User";

template <typename Entry>
std::vector<Name> attribute_names(std::span<const Entry> entries, std::string_view usual) {
  std::map<decltype(Name().key()), Name> by_key;
  const auto add = [&by_key](Name name) { by_key.try_emplace(name.key(), name); };
  for (const Entry& entry : entries) {
    for (const classad::Attribute& attribute : entry.ad.by_key()) add(attribute.name);
  }
  if (entries.empty()) {
    for (const std::string_view name : split_list(usual)) add(Name(name));
  }
  std::vector<Name> names;
  names.reserve(by_key.size());
  for (const auto& entry : by_key) names.push_back(entry.second);
  return names;
}

// What a job of one core and little else would get of a partitionable slot.
classad::Ad least_piece(classad::Ad slot) {
  for (const auto& [name, amount] :
       {std::pair{"Cpus", 1}, {"Memory", 128}, {"Disk", 1024}, {"GPUs", 0}}) {
    slot.set(Name(name), classad::Expr(classad::Value::integer(amount)));
  }
  return slot;
}

std::optional<double> lightest_match(const config::Policy& policy,
                                     std::span<const negotiator::Machine> machines,
                                     std::int64_t now) {
  classad::Evaluator evaluator(now);
  const Name partitionable("PartitionableSlot");
  const std::optional<classad::Expr>& constraint = policy.slot_constraint.value;
  std::optional<double> lightest;
  for (const negotiator::Machine& machine : machines) {
    if (constraint && !evaluator.evaluate(*constraint, machine.ad).is_true()) continue;
    const bool carves = evaluator.attribute(partitionable, machine.ad).is_true();
    const double weight =
        negotiator::weigh(policy, evaluator, carves ? least_piece(machine.ad) : machine.ad)
            .value_or(negotiator::kOddWeight);
    lightest = std::min(weight, lightest.value_or(weight));
  }
  return lightest;
}

}  // namespace

PoolStudy study_pool(const config::Policy& policy, std::span<const negotiator::Machine> machines,
                     std::int64_t now, config::Findings& findings) {
  negotiator::Plan plan = negotiate({.machines = machines}, policy, {}, now, negotiator::Options{});
  for (const Diagnostic& warning : plan.warnings) {
    // check_attributes reports those.
    if (policy.group_sort.value && warning.where == policy.group_sort.where) continue;
    findings.push_back(finding_of(Severity::warning, "ads", warning, "correct the ad or the knob"));
  }
  PoolStudy study{std::move(plan.cycle.groups),
                  {.lightest = lightest_match(policy, machines, now)}};
  study.figures.quotas.reserve(study.groups.size());
  for (const accountant::GroupShare& group : study.groups)
    study.figures.quotas.push_back(group.quota);
  if (study.groups.at(config::kRootGroup).quota <= 0) {
    const auto& cause =
        study.figures.lightest ? policy.pool_size_constraint : policy.slot_constraint;
    findings.push_back({Severity::warning, "empty-pool", cause.where,
                        "no slot counts towards the pool's size, so every dynamic quota is 0",
                        "check " + (cause.value ? cause.knob : policy.slot_weight.knob)});
  }
  return study;
}

void check_attributes(const config::Policy& policy, const negotiator::Snapshot& snapshot,
                      config::Findings& findings) {
  Warnings warnings;
  negotiator::warn_of_unknown_attributes(
      policy,
      {.machine_names = attribute_names(snapshot.machines, kUsualOfMachines),
       .job_names = attribute_names(snapshot.jobs, kUsualOfJobs)},
      warnings);
  const bool has_all_ads = !snapshot.machines.empty() && !snapshot.jobs.empty();
  for (const Diagnostic& warning : warnings) {
    config::Finding finding = finding_of(Severity::warning, "unknown-attribute", warning,
                                         "correct the name, or add it to the ads");
    const bool has_guess = finding.remedy.ends_with('?');
    if (!has_all_ads && !has_guess && warning.where != policy.group_sort.where) {
      finding.severity = Severity::note;
      finding.message.erase(std::min(finding.message.find(", which"), finding.message.size()));
      finding.message += ", which is not a usual attribute";
      finding.remedy = "give --machines and --jobs to see whether your ads define it";
    }
    findings.push_back(std::move(finding));
  }
}

}  // namespace parley::cli
