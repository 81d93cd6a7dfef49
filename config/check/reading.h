#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "config/check/finding.h"
#include "config/configuration.h"
#include "config/policy.h"

// Learns which knobs there are by watching the code that reads them, so that no list can go stale.
namespace parley::config {

// A part of Parley that reads knobs beyond the policy's.
struct KnobConsumer {
  std::function<void(const Configuration&, Warnings&)> read;
  // Such as "a worker", for one that need not be run with this file. Its complaints weigh less.
  std::string_view optional_part;
};

// Lower-cased names, each with its spelling.
using KnobNames = std::map<std::string, std::string, std::less<>>;

// What came of reading a configuration, with each invalid knob set aside in turn.
struct Reading {
  std::optional<Policy> policy;  // none if the faults were too many
  Findings faults;
  Findings complaints;  // the readers' own warnings
  KnobNames looked_up;
  KnobNames used_by_pool;  // without those of the optional parts
  std::set<std::string, std::less<>> set_aside;

  bool is_set_aside(std::string_view knob) const;
};

Reading read_past_faults(Configuration configuration, std::span<const KnobConsumer> consumers);

struct Vocabulary {
  KnobNames knobs;
  KnobNames group_prefixes;  // such as "GROUP_QUOTA_"
};

Vocabulary learn_vocabulary(std::span<const KnobConsumer> consumers);

}  // namespace parley::config
