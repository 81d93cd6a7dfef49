#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "config/groups.h"
#include "config/macro/syntax.h"
#include "config/placement/knobs.h"
#include "config/placement/limits.h"

namespace parley::config {
namespace {

constexpr std::int64_t kHighestPriority = 1'000'000'000;  // of a class that is not built in

void define_classes(Placement& placement, KnobReader& knobs) {
  placement.classes = {{.name = "cluster-critical", .priority = 2'000'000'000, .critical = true},
                       {.name = "node-critical", .priority = 2'000'001'000, .critical = true}};
  for (const std::string& name : knob_suffixes("PRIORITY_CLASS_", kMostClasses, knobs)) {
    const std::string knob = "PRIORITY_CLASS_" + name;
    if (placement.find_class(name)) {
      refuse(knobs.text(knob), "names a built-in class; choose another name");
    }
    const auto setting = knobs.expression(knob);
    const auto priority = read_as_field(setting, *setting.value, [](const Field& field) {
      if (const auto given = field.whole(-kMostInt32 - 1, kHighestPriority)) return *given;
      field.refuse("write a whole number");
    });
    placement.classes.push_back({name, static_cast<std::int32_t>(priority)});
  }
}

std::vector<PriorityClassId> listed_classes(const Setting<std::string>& list,
                                            const Placement& placement) {
  std::vector<PriorityClassId> listed;
  for (const std::string_view name : listed_words(list)) {
    const std::optional<PriorityClassId> id = placement.find_class(name);
    if (!id) {
      refuse(list, fmt::format("names {}, which no PRIORITY_CLASS_ knob defines; {}", excerpt(name),
                               suggest(name, names_of(placement.classes))));
    }
    listed.push_back(*id);
  }
  return listed;
}

std::optional<PriorityClassId> read_default_class(const Placement& placement, KnobReader& knobs) {
  const Setting<std::string> setting = knobs.text("DEFAULT_PRIORITY_CLASS");
  const std::vector<PriorityClassId> listed = listed_classes(setting, placement);
  if (listed.empty()) return std::nullopt;
  if (listed.size() > 1) refuse(setting, "names several classes; keep one");
  if (placement.classes[listed[0]].critical) refuse(setting, "is a critical class; name another");
  return listed[0];
}

std::optional<GroupId> group_or_root(std::span<const Group> groups, std::string_view name) {
  return equal_ignoring_case(name, groups[kRootGroup].name) ? kRootGroup : find_group(groups, name);
}

std::vector<bool> read_critical_groups(std::span<const Group> groups, KnobReader& knobs) {
  const Setting<std::string> list = knobs.text("CRITICAL_GROUPS");
  std::vector<bool> allowed(groups.size());
  for (const std::string_view name : listed_words(list)) {
    const std::optional<GroupId> group = group_or_root(groups, name);
    if (!group) {
      refuse(list, fmt::format("names {}, which GROUP_NAMES does not list; {}", excerpt(name),
                               suggest(name, names_of(groups))));
    }
    allowed[*group] = true;
  }
  for (GroupId id = 1; id < groups.size(); ++id) {
    if (groups[id].parent != kRootGroup && allowed[groups[id].parent]) allowed[id] = true;
  }
  return allowed;
}

void read_quota_scope(ClassQuota& quota, const Entry& entry, const Placement& placement) {
  enum Operator : std::size_t { in, not_in, exists, does_not_exist };
  constexpr std::array<std::string_view, 4> kOperators = {"In", "NotIn", "Exists", "DoesNotExist"};
  const Field classes = entry["Classes"];
  const std::vector<std::string> names = classes.words(kMostClasses);
  const std::size_t chosen = entry["Operator"].choice(kOperators).value_or(in);
  if ((chosen == in || chosen == not_in) == names.empty()) {
    classes.refuse("In and NotIn need classes, and Exists and DoesNotExist take none");
  }
  quota.covers.assign(placement.classes.size(), chosen == not_in || chosen == exists);
  quota.covers_classless = chosen == not_in || chosen == does_not_exist;
  for (const std::string& name : names) {
    const std::optional<PriorityClassId> id = placement.find_class(name);
    if (!id) classes.refuse(suggest(name, names_of(placement.classes)));
    quota.covers[*id] = chosen == in;
  }
}

std::vector<ClassQuota::Cap> read_quota_caps(const Entry& entry) {
  constexpr std::array<std::string_view, 3> kOthers = {"Group", "Operator", "Classes"};
  std::vector<ClassQuota::Cap> caps;
  for (const classad::Attribute& field : entry.fields()) {
    const std::string_view name = field.name.text();
    const auto meant = nearest(name, kOthers);
    if (meant && equal_ignoring_case(name, *meant)) continue;
    if (meant && (field.expr.literal() == nullptr || !field.expr.literal()->number())) {
      entry[name].refuse(suggest(name, kOthers));
    }
    if (starts_with_ignoring_case(name, "Request")) {
      entry[name].refuse("name the resource alone, as in Cpus = 10");
    }
    if (const std::optional<double> most = entry[name].amount()) {
      const bool counts_jobs = equal_ignoring_case(name, "Jobs");
      caps.push_back({counts_jobs ? std::nullopt : std::optional(field.name), *most});
    }
  }
  return caps;
}

ClassQuota read_class_quota(const Field& knob, const Placement& placement,
                            std::span<const Group> groups) {
  constexpr std::string_view kExample = R"([ Group = "physics"; Classes = {"high"}; Cpus = 10 ])";
  const auto entries = knob.entries({.most = 1, .example = kExample});
  if (!entries || entries->empty()) knob.refuse(fmt::format("write as in {}", kExample));
  const Entry& entry = entries->front();

  ClassQuota quota;
  quota.caps = read_quota_caps(entry);
  if (const std::optional<std::string> name = entry["Group"].text()) {
    const std::optional<GroupId> group = group_or_root(groups, *name);
    if (!group) entry["Group"].refuse(suggest(*name, names_of(groups)));
    quota.group = *group;
  }
  read_quota_scope(quota, entry, placement);
  return quota;
}

}  // namespace

void read_classes(Placement& placement, KnobReader& knobs, std::span<const Group> groups) {
  define_classes(placement, knobs);
  placement.default_class = read_default_class(placement, knobs);
  for (const auto id : listed_classes(knobs.text("NON_PREEMPTING_CLASSES"), placement)) {
    placement.classes[id].preempts = false;
  }
  for (const auto id : listed_classes(knobs.text("RESTRICTED_CLASSES"), placement)) {
    placement.classes[id].restricted = true;
  }
  placement.critical_groups = read_critical_groups(groups, knobs);
  for (const std::string& name : knob_suffixes("CLASS_QUOTA_", kMostClassQuotas, knobs)) {
    const auto setting = knobs.expression("CLASS_QUOTA_" + name);
    placement.class_quotas.push_back(read_as_field(setting, *setting.value, [&](const Field& knob) {
      return read_class_quota(knob, placement, groups);
    }));
    placement.class_quotas.back().name = name;
  }
}

}  // namespace parley::config
