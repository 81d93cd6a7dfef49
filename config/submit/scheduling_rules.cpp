#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/submit/rules.h"

namespace parley::submit {
namespace {

void set_identity(Draft& draft) {
  const Context& context = draft.context();
  draft.set_text("MyType", "Job");
  draft.set_text("TargetType", "Machine");
  draft.set_integer("ClusterId", context.cluster);
  draft.set_text("Owner", context.owner);
  draft.set_text("User", fmt::format("{}@{}", context.owner, context.domain));
  draft.set_text("FileSystemDomain", context.domain);
  draft.set_integer("QDate", context.now);
  draft.set_integer("EnteredCurrentStatus", context.now);
  draft.set_integer("NumJobStarts", 0);
}

void set_status(Draft& draft) {
  constexpr std::int64_t kIdle = 1;
  constexpr std::int64_t kHeld = 5;
  constexpr std::int64_t kSubmittedOnHold = 15;
  const auto hold = draft.command({"hold"});
  if (!hold || !draft.truth(*hold)) return draft.set_integer("JobStatus", kIdle);
  draft.set_integer("JobStatus", kHeld);
  draft.set_integer("HoldReasonCode", kSubmittedOnHold);
  draft.set_text("HoldReason", "submitted on hold at user's request");
}

void set_priority(Draft& draft) {
  const auto priority = draft.command({"priority", "prio", "JobPrio"});
  draft.set_integer("JobPrio", priority ? draft.integer(*priority) : 0);
}

void set_rank(Draft& draft) {
  const auto rank = draft.command({"rank", "preferences"});
  draft.set("Rank", rank ? draft.expression(*rank, config::Wanted::expression)
                         : classad::Expr(classad::Value::real(0)));
}

void set_batch_name(Draft& draft) {
  const auto name = draft.command({"batch_name", "JobBatchName"});
  if (name) draft.set_text("JobBatchName", name->unquoted());
}

// Empty if the command is not given.
std::string account_name(Draft& draft, std::initializer_list<std::string_view> names) {
  const auto name = draft.command(names);
  if (!name) return {};
  if (std::any_of(name->text.begin(), name->text.end(), is_space)) {
    name->refuse("a name holds no white space; give one word");
  }
  if (name->text.starts_with('"') || name->text.starts_with('\'')) {
    draft.warn(*name, "the quotes are part of the name; remove them");
  }
  return name->text;
}

void set_accounting(Draft& draft) {
  constexpr std::string_view kNiceGroup = "nice-user";
  std::string group = account_name(draft, {"accounting_group", "AccountingGroup"});
  std::string user = account_name(draft, {"accounting_group_user", "AcctGroupUser"});
  const auto nice = draft.command({"nice_user", "NiceUser"});
  const bool is_nice = nice && draft.truth(*nice);
  if (is_nice && group.empty()) group = kNiceGroup;
  if (is_nice && group != kNiceGroup) {
    draft.warn(*nice, "accounting_group stands, so the job is not in the group nice-user");
  }
  if (const auto time = draft.command({"max_job_retirement_time", "MaxJobRetirementTime"})) {
    draft.set("MaxJobRetirementTime", draft.expression(*time, config::Wanted::number));
  } else if (is_nice) {
    draft.set_integer("MaxJobRetirementTime", 0);
  }

  if (group.empty() && user.empty()) return;
  if (user.empty()) user = draft.context().owner;
  if (!group.empty()) draft.set_text("AcctGroup", group);
  draft.set_text("AcctGroupUser", user);
  draft.set_text("AccountingGroup", group.empty() ? user : fmt::format("{}.{}", group, user));
}

// NAME or NAME.PART, and then perhaps ":UNITS".
void check_limit(Draft& draft, const Setting& limits, std::string_view limit) {
  const std::string_view name = limit.substr(0, limit.find(':'));
  const std::size_t dot = name.find('.');
  if (!is_identifier(name.substr(0, dot)) ||
      (dot != std::string_view::npos && !is_identifier(name.substr(dot + 1)))) {
    limits.refuse(
        fmt::format("{} is not a limit; write as in matlab, db.east:2", config::excerpt(limit)));
  }
  if (name.size() == limit.size()) return;
  double units = 0;
  const char* end = limit.data() + limit.size();
  if (std::from_chars(limit.data() + name.size() + 1, end, units).ptr != end || !(units > 0)) {
    draft.warn(limits, "what follows a colon should be a number above 0");
  }
}

void set_concurrency_limits(Draft& draft) {
  const auto limits = draft.command({"concurrency_limits", "ConcurrencyLimits"});
  if (const auto expr = draft.command({"concurrency_limits_expr"})) {
    if (limits) expr->refuse("concurrency_limits is given too; keep one of them");
    draft.set("ConcurrencyLimits", draft.expression(*expr));
  }
  if (!limits) return;
  const std::string text = to_lower(limits->text);
  std::vector<std::string_view> list = split_list(text);
  for (const std::string_view limit : list) check_limit(draft, *limits, limit);
  std::sort(list.begin(), list.end());
  draft.set_text("ConcurrencyLimits", fmt::format("{}", fmt::join(list, ",")));
}

}  // namespace

std::span<const Rule> scheduling_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"", set_identity},
      {"hold", set_status},
      {"priority prio", set_priority},
      {"rank", set_rank},
      {"batch_name", set_batch_name},
      {"accounting_group accounting_group_user nice_user max_job_retirement_time", set_accounting},
      {"concurrency_limits concurrency_limits_expr", set_concurrency_limits},
  });
  return kRules;
}

}  // namespace parley::submit
