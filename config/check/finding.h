#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "classad/support/error.h"

namespace parley::config {

// An error is surely a mistake. A warning may be meant, and a note changes nothing.
enum class Severity { error, warning, note };
std::string_view to_string(Severity severity);

struct Finding {
  Severity severity = Severity::warning;
  std::string_view kind;  // such as "unknown-group"; docs/configuration.md lists them
  Location where;
  std::string message;
  std::string remedy;
};

using Findings = std::vector<Finding>;

inline constexpr const char* kRemoveUnlessShared = "remove it, unless HTCondor reads this file too";

// From a message of the usual form, "what is wrong; what to do".
Finding finding_of(Severity severity, std::string_view kind, const Diagnostic& diagnostic,
                   std::string_view usual_remedy = "correct the line, or remove it");

// The gravest first, and then by place.
void sort_findings(Findings& findings);

}  // namespace parley::config
