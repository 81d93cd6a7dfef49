#include "config/check/expressions.h"

#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/functions/function.h"

namespace parley::config {
namespace {

const classad::Call* first_bad_call(const classad::Expr& expr) {
  const auto* call = expr.as<classad::Call>();
  if (call != nullptr &&
      (call->function == nullptr || !takes_arguments(*call->function, call->arguments.size()))) {
    return call;
  }
  const classad::Call* found = nullptr;
  classad::for_each_child(expr, [&](const classad::Expr& child) {
    if (found == nullptr) found = first_bad_call(child);
  });
  return found;
}

template <typename T>
void check_expression(const Setting<T>& setting, Findings& findings) {
  const std::optional<classad::Expr> expr = setting.value;
  if (!expr) return;
  const classad::Call* call = first_bad_call(*expr);
  if (call != nullptr && call->function != nullptr) {
    findings.push_back({Severity::error, "bad-expression", setting.where,
                        fmt::format("{} gives {}() {} argument(s), which is always an error",
                                    setting.knob, call->name.text(), call->arguments.size()),
                        "check the commas; a decimal takes a point"});
  } else if (call != nullptr) {
    findings.push_back(
        {Severity::error, "bad-expression", setting.where,
         fmt::format("{} calls {}(), which is not a function", setting.knob, call->name.text()),
         "docs/classads.md lists the functions"});
  }
  if (expr->literal() != nullptr && expr->literal()->type() == classad::Type::string) {
    findings.push_back({Severity::error, "bad-expression", setting.where,
                        fmt::format("{} is a string, which is never evaluated", setting.knob),
                        "remove the quotes"});
  }
}

void check_preemption(const Policy& policy, Findings& findings) {
  const Setting<classad::Expr>& required = policy.preemption_requirements;
  const classad::Value* constant = required.value.literal();
  if (policy.consider_preemption.value || (constant != nullptr && !constant->is_true())) return;
  findings.push_back({Severity::note, "no-effect", required.where,
                      fmt::format("{} has no effect, since {} is false", required.knob,
                                  policy.consider_preemption.knob),
                      "remove one of the two"});
}

}  // namespace

void check_expressions(const Policy& policy, Findings& findings) {
  for (const auto* setting : {&policy.slot_weight, &policy.pre_job_rank, &policy.post_job_rank,
                              &policy.preemption_rank, &policy.preemption_requirements}) {
    check_expression(*setting, findings);
  }
  for (const auto* setting : {&policy.group_sort, &policy.slot_constraint,
                              &policy.pool_size_constraint, &policy.job_constraint}) {
    check_expression(*setting, findings);
  }
  check_preemption(policy, findings);
}

}  // namespace parley::config
