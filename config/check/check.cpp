#include "config/check/check.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "config/check/expressions.h"
#include "config/check/knobs.h"
#include "config/knob_reader.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

// A finding's place and first word, which is the knob or group that it is about.
std::string topic_of(const Finding& finding) {
  return fmt::format("{} {}", to_string(finding.where),
                     finding.message.substr(0, finding.message.find(' ')));
}

// With GROUP_NAMES set aside, the readers know no group.
bool follows_from_invalid_list(const Finding& finding, const Reading& reading) {
  return reading.is_set_aside("GROUP_NAMES") &&
         (finding.message.ends_with("is not in GROUP_NAMES") ||
          finding.message.find("GROUP_NAMES does not list") != std::string::npos);
}

// Adds what the readers said, but for the things that a check has said more about.
void add_readers_findings(const Reading& reading, Findings& findings) {
  std::set<std::string> topics;
  for (const Finding& finding : findings) {
    if (is_among(finding.kind,
                 "unknown-group misspelt missing-parent bad-expression undefined-macro")) {
      topics.insert(topic_of(finding));
    }
  }
  for (const Finding& fault : reading.faults) {
    const bool is_told = std::ranges::any_of(findings, [&](const Finding& one) {
      return one.severity == Severity::error && one.kind == "unknown-group" &&
             one.where == fault.where;
    });
    if (!is_told && !follows_from_invalid_list(fault, reading)) findings.push_back(fault);
  }
  for (const Finding& complaint : reading.complaints) {
    if (follows_from_invalid_list(complaint, reading)) continue;
    if (!topics.contains(topic_of(complaint))) findings.push_back(complaint);
  }
}

// GROUP_NAMES as written. If a macro in it is at fault, the groups that were read without that one.
Setting<std::string> group_list(KnobReader& knobs, const Policy& policy) {
  try {
    return knobs.text("GROUP_NAMES");
  } catch (const Error&) {
    Setting<std::string> list{"", "GROUP_NAMES", knobs.macros().find("GROUP_NAMES")->where};
    for (const Group& group : policy.groups) list.value.append(group.name).append(" ");
    return list;
  }
}

}  // namespace

Findings check_configuration(const Configuration& configuration,
                             std::span<const KnobConsumer> consumers,
                             const PoolInspector& inspect_pool) {
  const Reading reading = read_past_faults(configuration, consumers);
  Findings findings;
  if (!reading.policy) {
    findings = reading.faults;
    findings.push_back({Severity::note, "invalid", findings.back().where, "the check stopped here",
                        "correct these knobs, and check again"});
    return findings;
  }

  KnobReader knobs(configuration.expander());
  const Setting<std::string> list = group_list(knobs, *reading.policy);
  KnobNames listed;
  for (const std::string_view name : split_list(list.value)) listed.emplace(to_lower(name), name);

  check_knob_names(knobs.macros(), reading, learn_vocabulary(consumers), listed, findings);
  check_references(knobs.macros(), reading, findings);
  check_expressions(*reading.policy, findings);
  const std::optional<PoolFigures> pool = inspect_pool(*reading.policy, findings);
  if (!reading.is_set_aside("GROUP_NAMES")) check_tree(reading, list, pool, findings);
  add_readers_findings(reading, findings);
  return findings;
}

}  // namespace parley::config
