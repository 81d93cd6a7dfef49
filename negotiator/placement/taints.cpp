#include "negotiator/placement/taints.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "config/placement/effects.h"
#include "config/placement/field.h"
#include "config/placement/limits.h"

namespace parley::negotiator {
namespace {

using config::kEffectNames;

constexpr std::string_view kNotReady = "not-ready";
constexpr std::string_view kUnreachable = "unreachable";
constexpr std::string_view kCordoned = "cordoned";
constexpr std::int64_t kUsualPatience = 300;  // seconds, with those two

// A boolean attribute of a machine that stands for a taint.
struct MachineCondition {
  classad::Name attribute;
  bool taints_when = true;
  std::string_view key;
  std::optional<classad::Name> evicts_since;
};

const classad::Name& taints_attribute() {
  static const classad::Name kTaints("Taints");
  return kTaints;
}

std::span<const MachineCondition> machine_conditions() {
  using classad::Name;
  static const auto kConditions = std::to_array<MachineCondition>({
      {Name("MemoryPressure"), true, "memory-pressure"},
      {Name("DiskPressure"), true, "disk-pressure"},
      {Name("PIDPressure"), true, "pid-pressure"},
      {Name("NetworkUnavailable"), true, "network-unavailable"},
      {Name("Cordoned"), true, kCordoned},
      {Name("Unschedulable"), true, kCordoned},
      {Name("Ready"), false, kNotReady, Name("NotReadySince")},
      {Name("Unreachable"), true, kUnreachable, Name("UnreachableSince")},
  });
  return kConditions;
}

// Kubernetes' name for a condition becomes ours.
std::string read_taint_key(const config::Entry& entry) {
  constexpr std::string_view kPrefix = "node.kubernetes.io/";
  std::string key = entry["Key"].text().value_or("");
  if (key.find_first_of("=:, \t") != std::string::npos) {
    entry["Key"].refuse("write one key, with its Value and Effect in fields of their own");
  }
  const std::string_view bare =
      std::string_view(key).substr(starts_with_ignoring_case(key, kPrefix) ? kPrefix.size() : 0);
  if (equal_ignoring_case(bare, "unschedulable")) return std::string(kCordoned);
  for (const MachineCondition& condition : machine_conditions()) {
    if (equal_ignoring_case(bare, condition.key)) return std::string(condition.key);
  }
  return key;
}

std::optional<Effect> read_effect(const config::Entry& entry) {
  const std::optional<std::size_t> place = entry["Effect"].choice(kEffectNames);
  return place ? std::optional(static_cast<Effect>(*place)) : std::nullopt;
}

Taint read_taint(const config::Entry& entry) {
  std::string key = read_taint_key(entry);
  if (key.empty()) entry["Key"].refuse("name the taint");
  const std::optional<Effect> effect = read_effect(entry);
  if (!effect) entry["Effect"].refuse(config::suggest("", kEffectNames));
  return {std::move(key), entry["Value"].text().value_or(""), *effect,
          entry["Since"].whole(0, config::kMostSeconds)};
}

Toleration read_toleration(const config::Entry& entry) {
  constexpr std::array<std::string_view, 2> kOperators = {"Equal", "Exists"};
  Toleration toleration{read_taint_key(entry), entry["Value"].text().value_or(""),
                        read_effect(entry), entry["Seconds"].whole(0, config::kMostSeconds)};
  if (kOperators[entry["Operator"].choice(kOperators).value_or(0)] == "Exists") {
    if (!toleration.value->empty()) entry["Value"].refuse("Exists takes none, so remove one");
    toleration.value.reset();
  }
  if (toleration.seconds && toleration.effect.value_or(Effect::no_execute) != Effect::no_execute) {
    entry["Seconds"].refuse("only NoExecute evicts, so remove it or change the Effect");
  }
  return toleration;
}

// A taint counts once, from the earliest time given.
void add_taint(std::vector<Taint>& taints, Taint taint) {
  const auto same = std::ranges::find_if(taints, [&](const Taint& other) {
    return other.effect == taint.effect && equal_ignoring_case(other.key, taint.key) &&
           equal_ignoring_case(other.value, taint.value);
  });
  if (same == taints.end()) return taints.push_back(std::move(taint));
  if (taint.since && (!same->since || *taint.since < *same->since)) same->since = taint.since;
}

bool toleration_covers(const Toleration& toleration, const Taint& taint) {
  return toleration.effect.value_or(taint.effect) == taint.effect &&
         (toleration.key.empty() || equal_ignoring_case(toleration.key, taint.key)) &&
         (!toleration.value || equal_ignoring_case(*toleration.value, taint.value));
}

// How long a job stays under a NoExecute taint; nothing for ever.
std::optional<std::int64_t> patience_with(std::span<const Toleration> tolerations,
                                          const Taint& taint) {
  if (!tolerates(tolerations, taint)) {
    return taint.key == kNotReady || taint.key == kUnreachable ? kUsualPatience : 0;
  }
  std::optional<std::int64_t> shortest;
  for (const Toleration& toleration : tolerations) {
    if (!toleration.seconds || !toleration_covers(toleration, taint)) continue;
    shortest = std::min(*toleration.seconds, shortest.value_or(*toleration.seconds));
  }
  return shortest;
}

}  // namespace

std::string_view to_string(Effect effect) { return kEffectNames[static_cast<std::size_t>(effect)]; }

std::string to_string(const Taint& taint) {
  return fmt::format("{}{}{}:{}", taint.key, taint.value.empty() ? "" : "=", taint.value,
                     to_string(taint.effect));
}

std::span<const classad::Name> taint_attributes() {
  static const std::vector<classad::Name> kNames = [] {
    std::vector<classad::Name> names{taints_attribute()};
    for (const MachineCondition& condition : machine_conditions()) {
      names.push_back(condition.attribute);
      if (condition.evicts_since) names.push_back(*condition.evicts_since);
    }
    return names;
  }();
  return kNames;
}

std::vector<Taint> read_taints(const classad::Scope& machine, classad::Evaluator& evaluator) {
  constexpr config::ListForm kForm{"Key Value Effect Since", config::kMostTaints,
                                   R"([ Key = "gpu"; Effect = "NoSchedule" ])"};
  std::vector<Taint> taints;
  if (const auto entries = config::Field(taints_attribute(), machine, evaluator).entries(kForm)) {
    for (const config::Entry& entry : *entries) add_taint(taints, read_taint(entry));
  }
  for (const MachineCondition& condition : machine_conditions()) {
    if (machine.find(condition.attribute) == nullptr) continue;
    // Sites have other uses for these names, such as a MemoryPressure that is a measurement.
    const classad::Value state = evaluator.attribute(condition.attribute, machine);
    if (state != classad::Value::boolean(condition.taints_when)) continue;
    add_taint(taints, {std::string(condition.key)});
    if (!condition.evicts_since) continue;
    const config::Field since(*condition.evicts_since, machine, evaluator);
    if (const auto time = since.whole(0, config::kMostSeconds)) {
      add_taint(taints, {std::string(condition.key), "", Effect::no_execute, time});
    }
  }
  return taints;
}

std::vector<Toleration> read_tolerations(const config::Field& list) {
  constexpr config::ListForm kForm{"Key Operator Value Effect Seconds", config::kMostTaints,
                                   R"([ Key = "gpu"; Operator = "Exists" ])"};
  std::vector<Toleration> tolerations;
  if (const auto entries = list.entries(kForm)) {
    tolerations.reserve(entries->size());
    for (const config::Entry& entry : *entries) tolerations.push_back(read_toleration(entry));
  }
  return tolerations;
}

std::span<const Toleration> daemon_tolerations() {
  static const auto kTolerations = std::to_array<Toleration>({
      {"memory-pressure", std::nullopt, Effect::no_schedule},
      {"disk-pressure", std::nullopt, Effect::no_schedule},
      {"pid-pressure", std::nullopt, Effect::no_schedule},
      {std::string(kCordoned), std::nullopt, Effect::no_schedule},
      {std::string(kNotReady), std::nullopt, Effect::no_execute},
      {std::string(kUnreachable), std::nullopt, Effect::no_execute},
  });
  return kTolerations;
}

bool tolerates(std::span<const Toleration> tolerations, const Taint& taint) {
  return std::ranges::any_of(tolerations, [&](const Toleration& toleration) {
    return toleration_covers(toleration, taint);
  });
}

std::optional<TaintDeadline> taint_deadline(std::span<const Taint> taints,
                                            std::span<const Toleration> tolerations,
                                            std::int64_t now) {
  std::optional<TaintDeadline> earliest;
  for (const Taint& taint : taints) {
    if (taint.effect != Effect::no_execute) continue;
    const std::optional<std::int64_t> patience = patience_with(tolerations, taint);
    if (!patience) continue;
    const std::int64_t time = taint.since.value_or(now) + *patience;
    if (!earliest || time < earliest->time) earliest = {time, taint};
  }
  return earliest;
}

}  // namespace parley::negotiator
