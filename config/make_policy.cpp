#include "classad/parse.h"
#include "classad/support/slips.h"
#include "classad/support/text.h"
#include "config/configuration.h"
#include "config/groups.h"
#include "config/knob_reader.h"
#include "config/placement.h"
#include "config/policy.h"
#include "config/reservations.h"
#include "config/unhonoured.h"

namespace parley::config {
namespace {

using classad::Expr;
using classad::Value;

Setting<Expr> expression_or(std::string_view knob, const Expr& when_empty, KnobReader& knobs) {
  const Setting<std::optional<Expr>> setting = knobs.expression(knob);
  return with_value(setting, setting.value.value_or(when_empty));
}

// One word, such as a domain.
Setting<std::string> read_word(std::string_view knob, KnobReader& knobs) {
  Setting<std::string> setting = knobs.text_or_default(knob);
  if (setting.value.find_first_of(" \t\n,\"#@") != std::string::npos) {
    refuse(setting, "is not one name; write it alone, with no quotes, '@' or comment");
  }
  if (lookalike_in(setting.value)) refuse(setting, "is not one name; retype it in plain ASCII");
  return setting;
}

// The expression of a knob in a configuration that does not set it.
Expr default_expression(std::string_view knob, const KnobReader& knobs) {
  return classad::parse_expression(knobs.macros().find_default(knob)->text,
                                   classad::Syntax::old_style);
}

void read_sharing(Policy& policy, KnobReader& knobs, Warnings& warnings) {
  policy.groups = read_groups(knobs, warnings);
  policy.max_held_fraction = present(knobs.number("NEGOTIATOR_MAX_HELD_FRACTION", Range::fraction));
  policy.allow_oversubscription = present(knobs.boolean("NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION"));
  policy.group_sort = knobs.expression("GROUP_SORT_EXPR");
  if (policy.group_sort.value == default_expression("GROUP_SORT_EXPR", knobs)) {
    policy.group_sort.value.reset();
  }
}

void read_matching(Policy& policy, KnobReader& knobs) {
  policy.use_slot_weights = present(knobs.boolean("NEGOTIATOR_USE_SLOT_WEIGHTS"));
  policy.slot_weight =
      expression_or("SLOT_WEIGHT", default_expression("SLOT_WEIGHT", knobs), knobs);
  policy.charge_dominant_resource = present(knobs.boolean("CHARGE_DOMINANT_RESOURCE"));

  policy.slot_constraint = knobs.expression("NEGOTIATOR_SLOT_CONSTRAINT");
  policy.job_constraint = knobs.expression("NEGOTIATOR_JOB_CONSTRAINT");
  policy.pool_size_constraint = knobs.expression("NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT");
  if (!policy.pool_size_constraint.value) {
    auto older = knobs.expression("GROUP_DYNAMIC_MACH_CONSTRAINT");
    if (older.value) policy.pool_size_constraint = std::move(older);
  }

  const Expr zero(Value::integer(0));
  policy.pre_job_rank = expression_or("NEGOTIATOR_PRE_JOB_RANK", zero, knobs);
  policy.post_job_rank = expression_or("NEGOTIATOR_POST_JOB_RANK", zero, knobs);
  policy.preemption_rank = expression_or("PREEMPTION_RANK", zero, knobs);
}

void read_preemption(Policy& policy, KnobReader& knobs, Warnings& warnings) {
  policy.consider_preemption = present(knobs.boolean("NEGOTIATOR_CONSIDER_PREEMPTION"));
  policy.consider_early_preemption = present(knobs.boolean("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION"));
  policy.allow_pslot_preemption = present(knobs.boolean("ALLOW_PSLOT_PREEMPTION"));
  policy.group_reclaim = present(knobs.boolean("GROUP_RECLAIM"));

  const auto required = knobs.expression("PREEMPTION_REQUIREMENTS");
  policy.preemption_requirements =
      with_value(required, required.value.value_or(Expr(Value::boolean(true))));
  if (!required.value && policy.consider_preemption.value) {
    warnings.push_back({required.where, required.knob + " is empty, which allows every preemption "
                                                        "by priority; write true or false"});
  }
  if (policy.group_reclaim.value && !policy.consider_preemption.value) {
    warnings.push_back({policy.group_reclaim.where,
                        "GROUP_RECLAIM has no effect; set NEGOTIATOR_CONSIDER_PREEMPTION = true"});
  }
}

void read_priorities(Policy& policy, KnobReader& knobs) {
  policy.uid_domain = read_word("UID_DOMAIN", knobs);
  policy.local_domain = read_word("ACCOUNTANT_LOCAL_DOMAIN", knobs);
  policy.nice_user_group = read_word("NICE_USER_ACCOUNTING_GROUP_NAME", knobs);
  policy.priority_halflife = present(knobs.number("PRIORITY_HALFLIFE", Range::positive));
  policy.default_factor = present(knobs.number("DEFAULT_PRIO_FACTOR", Range::positive));
  policy.nice_user_factor = present(knobs.number("NICE_USER_PRIO_FACTOR", Range::positive));
  policy.remote_factor = present(knobs.number("REMOTE_PRIO_FACTOR", Range::positive));
}

void read_limits(Policy& policy, KnobReader& knobs) {
  constexpr std::string_view kDefaultFor = "concurrency_limit_default_";
  constexpr std::string_view kSizeOf = "_limit";
  policy.default_limit = present(knobs.number("CONCURRENCY_LIMIT_DEFAULT", Range::non_negative));
  for (const Macro* macro : knobs.macros().assigned()) {
    const std::string knob = to_lower(knobs.macros().without_prefix(macro->name));
    if (knob.starts_with(kDefaultFor)) {
      const auto size = knobs.number(knob, Range::non_negative);
      if (size.value) policy.limit_defaults[knob.substr(kDefaultFor.size())] = present(size);
    } else if (knob.ends_with(kSizeOf)) {
      const std::string name = knob.substr(0, knob.size() - kSizeOf.size());
      try {
        const auto size = knobs.number(knob, Range::non_negative);
        if (size.value) policy.limits[name] = present(size);
      } catch (const Error& error) {
        policy.limits[name] = error.diagnostic();
      }
    }
  }
}

}  // namespace

Policy make_policy(const Configuration& configuration, Warnings& warnings) {
  KnobReader knobs(configuration.expander(), &warnings);
  Policy policy;
  read_sharing(policy, knobs, warnings);
  policy.reservations = read_reservations(policy.groups, knobs, warnings);
  read_matching(policy, knobs);
  read_preemption(policy, knobs, warnings);
  read_priorities(policy, knobs);
  policy.retention_days = present(knobs.number("LEDGER_RETENTION_DAYS", Range::non_negative));
  policy.placement = std::make_shared<Placement>(read_placement(knobs, policy.groups, warnings));
  warn_of_unhonoured_knobs(knobs, warnings);
  read_limits(policy, knobs);  // Last, as foreign knobs may use up the bound on work.
  return policy;
}

Policy load_policy(const std::string& path, Warnings& warnings) {
  return make_policy(Configuration::from_file(path, warnings), warnings);
}

Policy policy_from_text(std::string_view text, Warnings& warnings) {
  return make_policy(Configuration::from_text(text, warnings), warnings);
}

}  // namespace parley::config
