#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classad/evaluate.h"

namespace parley::config {
class Field;
}

namespace parley::negotiator {

enum class Effect : std::uint8_t { no_schedule, prefer_no_schedule, no_execute };

struct Taint {
  std::string key;
  std::string value;
  Effect effect = Effect::no_schedule;
  std::optional<std::int64_t> since;

  bool operator==(const Taint&) const = default;
};

struct Toleration {
  std::string key;                   // empty for any
  std::optional<std::string> value;  // empty for the operator Exists
  std::optional<Effect> effect;      // empty for any
  std::optional<std::int64_t> seconds;

  bool operator==(const Toleration&) const = default;
};

std::string_view to_string(Effect effect);
// "gpu=a100:NoSchedule".
std::string to_string(const Taint& taint);

// The attributes of a machine that read_taints looks at.
std::span<const classad::Name> taint_attributes();

// A machine's Taints, and those that follow from its condition. Throws Error if one is malformed.
std::vector<Taint> read_taints(const classad::Scope& machine, classad::Evaluator& evaluator);

// A job's Tolerations. Throws Error if one is malformed.
std::vector<Toleration> read_tolerations(const config::Field& list);
// Those that every daemon job has.
std::span<const Toleration> daemon_tolerations();

// Whether a job may start in spite of the taint. Keys and values ignore case.
bool tolerates(std::span<const Toleration> tolerations, const Taint& taint);

struct TaintDeadline {
  std::int64_t time = 0;
  Taint taint;
};

// When a running job must leave a machine with these taints, if ever. Not-ready and unreachable are
// borne for 300 s unless a toleration says otherwise.
std::optional<TaintDeadline> taint_deadline(std::span<const Taint> taints,
                                            std::span<const Toleration> tolerations,
                                            std::int64_t now);

}  // namespace parley::negotiator
