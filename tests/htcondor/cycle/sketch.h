#pragma once

#include <map>
#include <string>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "classad/parse.h"
#include "collector/htcondor/ads.h"
#include "collector/htcondor/decision.h"

// Ads as HTCondor's daemons write them, cut to what matters. `more` adds or replaces attributes.
namespace parley::htcondor::sketch {

inline constexpr std::int64_t kNow = 1'800'000'000;
inline constexpr const char* kConsumptionPolicy =
    "ConsumptionCpus = TARGET.RequestCpus; ConsumptionMemory = TARGET.RequestMemory";

inline classad::Ad slot(std::string_view name, int cores, std::string_view more = "") {
  return classad::parse_ad(fmt::format(
      R"([Name = "{0}"; Machine = "{1}"; SlotID = 1; MyAddress = "<{1}>"; State = "Unclaimed";
          Cpus = {2}; Memory = {3}; MachineResources = "Cpus Memory"; SlotWeight = Cpus;
          Requirements = TARGET.RequestCpus <= Cpus && TARGET.RequestMemory <= Memory; {4}])",
      name, name.substr(name.find('@') + 1), cores, cores * 1024, more));
}

inline std::string held_by(std::string_view submitter) {
  return fmt::format(R"(State = "Claimed"; AccountingGroup = "{}@x"; )", submitter);
}

inline classad::Ad machine(std::string_view host, int free_cores, std::string_view more = "") {
  return slot(fmt::format("slot1@{}", host), free_cores,
              fmt::format("PartitionableSlot = true; {}", more));
}

inline classad::Ad piece(std::string_view host, int number, int cores, std::string_view submitter,
                         std::string_view more = "") {
  return slot(fmt::format("slot1_{}@{}", number, host), cores,
              fmt::format("DynamicSlot = true; {}{}", held_by(submitter), more));
}

inline classad::Ad request(int cluster, int count, int cores = 1, std::string_view more = "") {
  return classad::parse_ad(fmt::format(
      R"([ClusterId = {0}; ProcId = 0; AutoClusterId = {0}; _condor_RESOURCE_COUNT = {1};
          RequestCpus = {2}; RequestMemory = {3}; Requirements = true; {4}])",
      cluster, count, cores, cores * 1024, more));
}

inline std::vector<negotiator::Machine> machines_of(const std::vector<classad::Ad>& ads) {
  std::vector<negotiator::Machine> machines;
  machines.reserve(ads.size());
  for (const classad::Ad& ad : ads)
    machines.push_back({std::string(text_in(ad, names().name)), ad});
  return machines;
}

inline config::Policy policy_of(std::string_view text = "") {
  Warnings warnings;
  return config::policy_from_text(text, warnings);
}

// Such as "a.u 4, b.u 28", leaving out those with none.
inline std::string usage_in(const negotiator::Plan& plan) {
  std::string text;
  for (const accountant::SubmitterShare& share : plan.cycle.submitters) {
    if (share.usage == 0) continue;
    text += fmt::format("{}{} {:g}", text.empty() ? "" : ", ",
                        share.name.substr(0, share.name.find('@')), share.usage);
  }
  return text;
}

}  // namespace parley::htcondor::sketch
