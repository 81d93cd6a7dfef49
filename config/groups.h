#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "config/knob_reader.h"
#include "config/policy.h"

namespace parley::config {

inline constexpr std::size_t kMostGroups = 100'000;
inline constexpr std::size_t kMostGroupDepth = 64;

// The tree that GROUP_NAMES and the groups' own knobs describe, in the order of Policy::groups.
std::vector<Group> read_groups(KnobReader& knobs, Warnings& warnings);

// The group of that name in any case, among groups in that order. Never the root.
std::optional<GroupId> find_group(std::span<const Group> groups, std::string_view name);

}  // namespace parley::config
