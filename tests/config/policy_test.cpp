#include "config/policy.h"

#include <algorithm>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "classad/unparse.h"
#include "config/groups.h"
#include "tests/support/cases.h"

namespace parley::config {
namespace {

using Lines = std::vector<std::string>;

template <typename T>
std::string shown(const T& value) {
  return fmt::format("{}", value);
}
std::string shown(const classad::Expr& expr) { return classad::unparse(expr); }
std::string shown(const std::optional<classad::Expr>& expr) { return expr ? shown(*expr) : "none"; }

std::string describe_group(const Group& group, const Policy& policy) {
  std::string text = fmt::format("group {} in {}", group.name, policy.groups[group.parent].name);
  if (group.quota_kind == QuotaKind::fixed) text += " quota " + shown(group.quota.value);
  if (group.quota_kind == QuotaKind::fraction) text += " fraction " + shown(group.quota.value);
  if (group.accept_surplus.value) text += " surplus";
  if (group.autoregroup.value) text += " autoregroup";
  if (group.priority_factor.value) text += " factor " + shown(*group.priority_factor.value);
  return text;
}

Lines describe_policy(const Policy& policy) {
  Lines lines;
  for (const Group& group : policy.groups) lines.push_back(describe_group(group, policy));
  const auto add = [&](std::string_view field, const auto& setting) {
    lines.push_back(fmt::format("{} {}", field, shown(setting.value)));
  };
  add("allow_oversubscription", policy.allow_oversubscription);
  add("group_sort", policy.group_sort);
  add("use_slot_weights", policy.use_slot_weights);
  add("slot_weight", policy.slot_weight);
  add("charge_dominant_resource", policy.charge_dominant_resource);
  add("slot_constraint", policy.slot_constraint);
  add("pool_size_constraint", policy.pool_size_constraint);
  add("job_constraint", policy.job_constraint);
  add("pre_job_rank", policy.pre_job_rank);
  add("post_job_rank", policy.post_job_rank);
  add("preemption_rank", policy.preemption_rank);
  add("consider_preemption", policy.consider_preemption);
  add("consider_early_preemption", policy.consider_early_preemption);
  add("preemption_requirements", policy.preemption_requirements);
  add("allow_pslot_preemption", policy.allow_pslot_preemption);
  add("group_reclaim", policy.group_reclaim);
  add("uid_domain", policy.uid_domain);
  add("local_domain", policy.local_domain);
  add("nice_user_group", policy.nice_user_group);
  add("priority_halflife", policy.priority_halflife);
  add("default_factor", policy.default_factor);
  add("nice_user_factor", policy.nice_user_factor);
  add("remote_factor", policy.remote_factor);
  return lines;
}

Policy quiet_policy(std::string_view text) {
  Warnings warnings;
  Policy policy = policy_from_text(text, warnings);
  REQUIRE(warnings.empty());
  return policy;
}

// How the policy differs from the default one, then its warnings; or its error.
Lines policy_outcome(std::string_view text) {
  Warnings warnings;
  try {
    Lines lines = describe_policy(policy_from_text(text, warnings));
    for (const std::string& usual : describe_policy(quiet_policy(""))) std::erase(lines, usual);
    for (const Diagnostic& warning : warnings) lines.push_back("warning " + to_string(warning));
    return lines;
  } catch (const Error& error) {
    return {fmt::format("error {}", error.what())};
  }
}

TEST_CASE("knobs become a policy, warnings or an error") {
  for (const testing::TextCase& test : testing::read_text_cases("tests/data/policy.txt")) {
    INFO(test.title);
    CHECK(test.abridged(policy_outcome(test.text)) == test.expected);
  }
}

TEST_CASE("with no file, the policy is HTCondor's default") {
  Warnings warnings;
  const Policy policy = load_policy("", warnings);
  CHECK(warnings.empty());
  REQUIRE(policy.groups.size() == 1);
  CHECK(describe_group(policy.groups[0], policy) == "group <none> in <none> surplus");
  CHECK(policy.uid_domain.value.empty());
  CHECK(policy.priority_halflife.value == 86400);
  CHECK(policy.priority_halflife.where == Location{});
  CHECK(shown(policy.slot_weight.value) == "Cpus");
  CHECK(shown(policy.preemption_requirements.value) == "false");
  CHECK_FALSE(policy.group_sort.value.has_value());
  CHECK(policy.factor_for("ana@example.org") == 1000);
  CHECK(policy.factor_for("nice-user.ana@example.org") == 1e10);
  CHECK(policy.limit_size("matlab") == 2308032);
}

TEST_CASE("a setting names the knob and line that decided it") {
  const Policy policy = quiet_policy(
      "GROUP_NAMES = a, a.x, b\nGROUP_ACCEPT_SURPLUS = true\nNEGOTIATOR.GROUP_QUOTA_a = 3\n");
  const Group& group = policy.groups[1];
  CHECK(group.quota.knob == "NEGOTIATOR.GROUP_QUOTA_a");
  CHECK(group.quota.where.line == 3);
  CHECK(group.accept_surplus.knob == "GROUP_ACCEPT_SURPLUS");
  CHECK(group.accept_surplus.where.line == 2);
  CHECK(policy.groups[kRootGroup].children == std::vector<GroupId>{1, 3});
  CHECK(group.children == std::vector<GroupId>{2});
}

TEST_CASE("a submitter's group is the longest defined prefix before its last part") {
  const Policy policy = quiet_policy("GROUP_NAMES = Physics, physics.higgs, physics-x, ana");
  const auto group = [&](std::string_view who) { return policy.groups[policy.group_of(who)].name; };
  CHECK(group("PHYSICS.HIGGS.ana@example.org") == "physics.higgs");
  CHECK(group("physics.higgs.sub.ana@example.org") == "physics.higgs");
  CHECK(group("physics.higgs@example.org") == "Physics");
  CHECK(group("physics.top.ana") == "Physics");
  CHECK(group("physics-x.ana@example.org") == "physics-x");
  CHECK(group("physicsy.ana@example.org") == "<none>");
  CHECK(group("ana@ana.example.org") == "<none>");
  CHECK(group("") == "<none>");
}

TEST_CASE("factors go by niceness, then group, then domain") {
  const Policy policy = quiet_policy(
      "GROUP_NAMES = a, a.b, low\nGROUP_PRIO_FACTOR_a = 2\nGROUP_PRIO_FACTOR_low = 3\n"
      "NICE_USER_ACCOUNTING_GROUP_NAME = low\nACCOUNTANT_LOCAL_DOMAIN = example.org\n");
  CHECK(policy.factor_for("low.ana@example.net") == 1e10);
  CHECK(policy.factor_for("lowell@example.org") == 1000);
  CHECK(policy.factor_for("a.ana@example.net") == 2);
  CHECK(policy.factor_for("a.b.ana@example.net") == 1e7);
  CHECK(policy.factor_for("a.b.ana@EXAMPLE.org") == 1000);
}

TEST_CASE("a limit takes its own size, else its prefix's, else the default") {
  const Policy policy = quiet_policy(
      "MATLAB_LIMIT = 2 * 5\nNEGOTIATOR.DB.WEST_LIMIT = 0\nCONCURRENCY_LIMIT_DEFAULT = 7\n"
      "CONCURRENCY_LIMIT_DEFAULT_db = 3\nBLANK_LIMIT =\nMEMORY_LIMIT = hard\nBAD_LIMIT = "
      "$INT(x)\n");
  CHECK(policy.limit_size("matlab") == 10);
  CHECK(policy.limit_size("db.west") == 0);
  CHECK(policy.limit_size("db.east") == 3);
  CHECK(policy.limit_size("db") == 7);
  CHECK(policy.limit_size("blank") == 7);
  CHECK_THROWS_WITH(policy.limit_size("memory"), Catch::StartsWith("line 6: MEMORY_LIMIT"));
  CHECK_THROWS_WITH(policy.limit_size("bad"), Catch::StartsWith("line 7: BAD_LIMIT"));
}

TEST_CASE("groups are bounded in number and depth") {
  std::string wide = "GROUP_NAMES = g0";
  for (std::size_t i = 1; i < kMostGroups; ++i) wide += fmt::format(" g{}", i);
  const Policy policy = quiet_policy(wide);
  CHECK(policy.groups[policy.group_of("G54321.ana@example.org")].name == "g54321");
  CHECK_THROWS_WITH(quiet_policy(wide + " more"), Catch::Contains("over 100000 groups"));

  std::string name = "g";
  std::string deep = "GROUP_NAMES = g";
  for (std::size_t i = 1; i < kMostGroupDepth; ++i) deep += " " + (name += ".g");
  CHECK(quiet_policy(deep).group_of(name + ".ana") == kMostGroupDepth);
  CHECK_THROWS_WITH(quiet_policy(deep + " " + name + ".g"), Catch::Contains("over 64 levels"));
}

}  // namespace
}  // namespace parley::config
