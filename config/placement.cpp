#include "config/placement.h"

#include <algorithm>

#include <fmt/format.h>

#include "classad/literals.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/placement/knobs.h"
#include "config/placement/limits.h"

namespace parley::config {
namespace {

std::vector<LocalityLevel> read_locality_levels(KnobReader& knobs) {
  const Setting<std::string> list = knobs.text_or_default("LOCALITY_LEVELS");
  std::vector<std::string_view> keys = listed_words(list);
  const auto is_anywhere = [](std::string_view key) { return equal_ignoring_case(key, kAnywhere); };
  if (!keys.empty() && is_anywhere(keys.back())) keys.pop_back();
  if (keys.empty() || keys.size() > kMostLocalityLevels) {
    refuse(list, fmt::format("must list from 1 to {} keys, nearest first", kMostLocalityLevels));
  }
  std::vector<LocalityLevel> levels;
  levels.reserve(keys.size());
  for (const std::string_view key : keys) {
    if (!is_key(key) || is_anywhere(key)) {
      refuse(list, fmt::format("lists {}; name attributes of the machines", excerpt(key)));
    }
    const classad::Name name(key);
    if (std::ranges::find(levels, name, &LocalityLevel::key) != levels.end()) {
      refuse(list, fmt::format("lists {} more than once; keep one", key));
    }
    levels.push_back({name});
  }
  return levels;
}

// One for each of the levels, and one for anywhere.
std::vector<std::int64_t> read_locality_delays(std::size_t levels, KnobReader& knobs) {
  const Setting<std::string> list = knobs.text("LOCALITY_DELAYS");
  std::vector<std::int64_t> delays;
  for (const std::string_view word : listed_words(list)) {
    const std::optional<classad::Value> number = classad::decode_number(word);
    const std::int64_t delay =
        number && number->is(classad::Type::integer) ? number->as_integer() : -1;
    if (delay < 0 || delay > kMostSeconds) {
      refuse(list, fmt::format("lists {}; write whole seconds, with no unit", excerpt(word)));
    }
    if (delays.empty() && delay != 0) delays.push_back(0);  // The nearest level never waits.
    delays.push_back(delay);
  }
  if (!std::ranges::is_sorted(delays)) {
    refuse(list, "decreases; count each delay from when the job was queued");
  }
  if (delays.size() > levels + 1) {
    refuse(list, fmt::format("has too many delays; write 0 for the nearest level, and then at most "
                             "{}, the last for anywhere",
                             levels));
  }
  delays.resize(levels + 1, delays.empty() ? 0 : std::int64_t{delays.back()});
  return delays;
}

template <typename Named>
std::optional<std::size_t> place_of_name(const std::vector<Named>& all, std::string_view name) {
  const auto found =
      std::ranges::find_if(all, [&](const Named& one) { return same_name(one.name, name); });
  if (found == all.end()) return std::nullopt;
  return found - all.begin();
}

}  // namespace

std::optional<ProfileId> Placement::find_profile(std::string_view name) const {
  return place_of_name(profiles, name);
}

std::optional<PriorityClassId> Placement::find_class(std::string_view name) const {
  constexpr std::string_view kSystem = "system-";  // as Kubernetes spells the critical ones
  if (same_name(name.substr(0, kSystem.size()), kSystem)) {
    const auto id = place_of_name(classes, name.substr(kSystem.size()));
    if (id && classes[*id].critical) return id;
  }
  return place_of_name(classes, name);
}

Placement read_placement(KnobReader& knobs, std::span<const Group> groups, Warnings& warnings) {
  Placement placement;
  read_profiles(placement, knobs, warnings);
  read_classes(placement, knobs, groups);
  placement.levels = read_locality_levels(knobs);
  const std::vector<std::int64_t> delays = read_locality_delays(placement.levels.size(), knobs);
  for (std::size_t i = 0; i < placement.levels.size(); ++i) placement.levels[i].delay = delays[i];
  placement.anywhere_delay = delays.back();
  return placement;
}

}  // namespace parley::config
