#include "config/groups.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

constexpr std::string_view kRootName = "<none>";

bool name_before(std::string_view a, std::string_view b) { return compare_ignoring_case(a, b) < 0; }

void check_group_name(std::string_view name, const Setting<std::string>& list) {
  const auto fail = [&](std::string_view complaint) {
    throw Error(list.where, fmt::format("{} lists {}, {}", list.knob, excerpt(name), complaint));
  };
  if (name.starts_with('#')) fail("which starts a comment; put that on a line of its own");
  const auto is_allowed = [](char c) { return is_name_character(c) || c == '-'; };
  if (!std::all_of(name.begin(), name.end(), is_allowed)) {
    fail("which is not a group's name; use letters, digits and '_', with commas between names");
  }
  if (name.starts_with('.') || name.ends_with('.') || name.find("..") != std::string_view::npos) {
    fail("which has an empty part; put dots only between a group and its subgroup");
  }
  if (static_cast<std::size_t>(std::count(name.begin(), name.end(), '.')) >= kMostGroupDepth) {
    fail(fmt::format("which is over {} levels deep; flatten the tree", kMostGroupDepth));
  }
}

// Valid and distinct, in order. They are views of the list's text.
std::vector<std::string_view> listed_names(const Setting<std::string>& list, Warnings& warnings) {
  std::vector<std::string_view> words = split_list(list.value);
  if (words.size() > kMostGroups) {
    refuse(list, fmt::format("lists over {} groups; merge some", kMostGroups));
  }
  std::stable_sort(words.begin(), words.end(), name_before);
  std::vector<std::string_view> names;
  for (const std::string_view name : words) {
    if (equal_ignoring_case(name, kRootName)) {
      warnings.push_back({list.where, list.knob + " lists <none>, which is the root; remove it"});
    } else if (!names.empty() && equal_ignoring_case(name, names.back())) {
      warnings.push_back(
          {list.where, fmt::format("{} lists {} more than once; keep one", list.knob, name)});
    } else {
      check_group_name(name, list);
      names.push_back(name);
    }
  }
  return names;
}

void read_quota(Group& group, KnobReader& knobs, Warnings& warnings) {
  const auto fixed = knobs.number("GROUP_QUOTA_" + group.name, Range::non_negative);
  const std::string fraction_knob = "GROUP_QUOTA_DYNAMIC_" + group.name;
  const Setting<std::string> fraction_text = knobs.text(fraction_knob);
  group.quota = with_value(fixed, fixed.value.value_or(0));
  if (fixed.value) {
    group.quota_kind = QuotaKind::fixed;
    if (fraction_text.value.empty()) return;
    warnings.push_back(complain(
        fraction_text, fmt::format("is ignored, since {} is set; remove one", fixed.knob)));
  } else if (!fraction_text.value.empty()) {
    group.quota_kind = QuotaKind::fraction;
    group.quota = present(knobs.number(fraction_knob, Range::fraction));
  }
}

// What a group takes unless it has its own knob. A parent's is not inherited.
struct PoolFlags {
  Setting<bool> accept_surplus;
  Setting<bool> autoregroup;
};

Group read_group(std::string_view name, const PoolFlags& pool, KnobReader& knobs,
                 Warnings& warnings) {
  Group group{std::string(name)};
  const auto flag = [&](const char* prefix, const Setting<bool>& usual) {
    const Setting<std::optional<bool>> own = knobs.boolean(prefix + group.name);
    return own.value.has_value() ? present(own) : usual;
  };
  read_quota(group, knobs, warnings);
  group.accept_surplus = flag("GROUP_ACCEPT_SURPLUS_", pool.accept_surplus);
  group.autoregroup = flag("GROUP_AUTOREGROUP_", pool.autoregroup);
  group.priority_factor = knobs.number("GROUP_PRIO_FACTOR_" + group.name, Range::positive);
  return group;
}

// The group that a knob is about, unless it is listed or the knob is of another kind.
std::optional<std::string_view> unlisted_group(std::string_view knob,
                                               std::span<const std::string_view> names) {
  constexpr std::array<std::string_view, 7> kPrefixes = {
      "GROUP_QUOTA_",       "GROUP_QUOTA_DYNAMIC_", "GROUP_ACCEPT_SURPLUS_", "GROUP_AUTOREGROUP_",
      "GROUP_PRIO_FACTOR_", "GROUP_USERS_",         "GROUP_RESERVABLE_"};
  if (equal_ignoring_case(knob, "GROUP_QUOTA_MAX_ALLOCATION_ROUNDS") ||
      equal_ignoring_case(knob, "GROUP_QUOTA_ROUND_ROBIN_RATE")) {
    return std::nullopt;
  }
  std::optional<std::string_view> group;
  for (const std::string_view prefix : kPrefixes) {
    if (!starts_with_ignoring_case(knob, prefix)) continue;
    group = knob.substr(prefix.size());
    if (std::binary_search(names.begin(), names.end(), *group, name_before)) return std::nullopt;
  }
  return group;
}

void warn_of_unlisted_groups(const MacroTable& macros, std::span<const std::string_view> names,
                             Warnings& warnings) {
  // Each suggestion is compared with every name, so a huge tree gets only a few.
  constexpr std::size_t kMostComparisons = 200'000;
  std::size_t comparisons = 0;
  for (const Macro* macro : macros.assigned()) {
    const auto group = unlisted_group(macros.without_prefix(macro->name), names);
    if (!group || macro->text.empty()) continue;
    comparisons += names.size();
    const auto meant = comparisons <= kMostComparisons ? nearest(*group, names) : std::nullopt;
    warnings.push_back(
        {macro->where,
         fmt::format("{} is ignored, since GROUP_NAMES does not list {}; {}", macro->name, *group,
                     meant ? fmt::format("did you mean {}?", *meant) : "add it there")});
  }
}

}  // namespace

std::optional<GroupId> find_group(std::span<const Group> groups, std::string_view name) {
  if (groups.empty()) return std::nullopt;
  const auto found =
      std::partition_point(groups.begin() + 1, groups.end(),
                           [&](const Group& group) { return name_before(group.name, name); });
  if (found == groups.end() || !equal_ignoring_case(found->name, name)) return std::nullopt;
  return found - groups.begin();
}

std::vector<Group> read_groups(KnobReader& knobs, Warnings& warnings) {
  const PoolFlags pool{present(knobs.boolean("GROUP_ACCEPT_SURPLUS")),
                       present(knobs.boolean("GROUP_AUTOREGROUP"))};
  std::vector<Group> groups(1);
  groups[kRootGroup].name = kRootName;
  groups[kRootGroup].accept_surplus.value = true;

  const Setting<std::string> list = knobs.text("GROUP_NAMES");
  const std::vector<std::string_view> names = listed_names(list, warnings);
  for (const std::string_view name : names) {
    const std::string_view above = name.substr(0, name.rfind('.'));
    const std::optional<GroupId> parent = above == name ? kRootGroup : find_group(groups, above);
    if (!parent) {
      warnings.push_back({list.where, fmt::format("{} is ignored, since its parent {} is not a "
                                                  "group; list every level in {}",
                                                  name, above, list.knob)});
      continue;
    }
    groups[*parent].children.push_back(groups.size());
    groups.push_back(read_group(name, pool, knobs, warnings));
    groups.back().parent = *parent;
  }
  warn_of_unlisted_groups(knobs.macros(), names, warnings);
  return groups;
}

}  // namespace parley::config
