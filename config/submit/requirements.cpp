#include <set>

#include <fmt/format.h>

#include "classad/forms.h"
#include "classad/support/text.h"
#include "config/submit/rules.h"

namespace parley::submit {
namespace {

constexpr std::string_view kRequestPrefix = "Request";

// Whether the expression reads an attribute whose name starts so.
bool mentions(const classad::Expr& expr, std::string_view prefix) {
  bool found = false;
  for_each_reference(expr, [&](classad::Name name) {
    found = found || starts_with_ignoring_case(name.text(), prefix);
  });
  return found;
}

using Resources = std::set<std::string>;  // in lower case

Resources constrained_resources(std::span<const classad::Attribute> requests) {
  Resources resources;
  for (const auto& [name, expr] : requests) {
    if (!starts_with_ignoring_case(name.text(), "Require") || expr == classad::Expr()) continue;
    resources.insert(to_lower(name.text().substr(kRequestPrefix.size())));
  }
  return resources;
}

// Empty if every machine has enough.
std::string resource_clause(const classad::Attribute& request, const Resources& constrained) {
  if (!starts_with_ignoring_case(request.name.text(), kRequestPrefix)) return {};
  const std::string_view resource = request.name.text().substr(kRequestPrefix.size());
  if (const classad::Value* value = request.expr.literal()) {
    if (value->is(classad::Type::string)) {
      return fmt::format("regexp(Request{0}, TARGET.{0})", resource);
    }
    const double least = equal_ignoring_case(resource, "Cpus") ? 1 : 0;
    if (value->number().value_or(0) <= least) return {};
  }
  if (constrained.contains(to_lower(resource))) {
    return fmt::format("(countMatches(MY.Require{0}, TARGET.Available{0}) >= Request{0})",
                       resource);
  }
  return fmt::format("(TARGET.{0} >= Request{0})", resource);
}

}  // namespace

bool is_request(std::string_view attribute) {
  const bool has_prefix = starts_with_ignoring_case(attribute, kRequestPrefix) ||
                          starts_with_ignoring_case(attribute, "Require");
  return has_prefix && is_identifier(attribute.substr(kRequestPrefix.size())) &&
         !starts_with_ignoring_case(attribute, "Requested");
}

void set_requirements(Draft& draft, std::span<const classad::Attribute> requests) {
  std::vector<classad::Expr> clauses;
  classad::Expr own;
  if (const auto given = draft.command({"requirements"})) {
    own = draft.expression(*given, config::Wanted::expression);
    clauses.emplace_back(classad::Unary{classad::UnaryOperator::parentheses, own});
  }
  // The executable is taken to be built for the host that submits it.
  for (const std::string_view fact : {"Arch", "OpSys"}) {
    const auto value = draft.fact(fact);
    if (value.empty() || mentions(own, fact)) continue;
    clauses.push_back(draft.parsed(fmt::format(R"((TARGET.{} == "{}"))", fact, value)));
  }
  const Resources constrained = constrained_resources(requests);
  for (const classad::Attribute& request : requests) {
    const std::string clause = resource_clause(request, constrained);
    if (!clause.empty()) clauses.push_back(draft.parsed(clause));
  }
  if (!mentions(own, "FileSystemDomain")) {
    clauses.push_back(
        draft.parsed("(TARGET.FileSystemDomain == MY.FileSystemDomain || TARGET.HasFileTransfer)"));
  }
  draft.set("Requirements", chain(classad::BinaryOperator::logical_and, clauses));
}

}  // namespace parley::submit
