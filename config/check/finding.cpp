#include "config/check/finding.h"

#include <algorithm>
#include <tuple>

namespace parley::config {

std::string_view to_string(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "note";
}

Finding finding_of(Severity severity, std::string_view kind, const Diagnostic& diagnostic,
                   std::string_view usual_remedy) {
  const std::string& text = diagnostic.message;
  const std::size_t split = text.rfind("; ");
  // One inside quotes is the user's own.
  const bool has_remedy = split != std::string::npos &&
                          std::ranges::count(std::string_view(text).substr(split), '"') % 2 == 0;
  if (!has_remedy) return {severity, kind, diagnostic.where, text, std::string(usual_remedy)};
  return {severity, kind, diagnostic.where, text.substr(0, split), text.substr(split + 2)};
}

void sort_findings(Findings& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& one) {
    return std::tie(one.severity, one.where.file, one.where.line);
  });
}

}  // namespace parley::config
