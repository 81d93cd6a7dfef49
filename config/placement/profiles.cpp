#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "classad/literals.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/placement/knobs.h"
#include "config/placement/limits.h"
#include "config/placement/spread.h"

namespace parley::config {
namespace {

using RuleWeights = decltype(Profile::weights);

// All in the order of RuleKind.
constexpr std::array<std::string_view, kRuleKinds> kRuleNames = {
    "taints",          "machine-preference", "spread", "affinity",
    "least-allocated", "balanced-use",       "image"};
constexpr RuleWeights kUsualWeights = {3, 2, 2, 2, 1, 1, 1};
constexpr RuleWeights kPackingWeights = {3, 2, 2, 2, std::nullopt, std::nullopt, 0};

constexpr std::string_view kRulesKnob = "PROFILE_RULES_";
constexpr std::string_view kSpreadKnob = "PROFILE_SPREAD_";
constexpr std::string_view kOrderKnob = "PROFILE_QUEUE_ORDER_";

std::optional<std::vector<Spread>> read_spread_knob(std::string_view knob, KnobReader& knobs) {
  const Setting<std::string> setting = knobs.text(knob);
  const std::string_view text = setting.value;
  if (text.empty()) return std::nullopt;
  if (text.starts_with('{') || text.starts_with('[') || equal_ignoring_case(text, "undefined")) {
    return read_as_field(setting, *knobs.expression(knob).value, read_spread);
  }
  classad::Expr list;
  try {
    list = plain_spread(text, [](const std::string& condition) {
      return classad::parse_expression(condition, classad::Syntax::old_style);
    });
  } catch (const Error& error) {
    refuse(setting, "is malformed: " + error.diagnostic().message);
  }
  return read_as_field(setting, list, read_spread);
}

// Nothing for "off".
std::optional<std::int32_t> read_rule_weight(std::string_view word,
                                             const Setting<std::string>& list) {
  if (equal_ignoring_case(word, "off")) return std::nullopt;
  const std::optional<classad::Value> weight = classad::decode_number(word);
  if (!weight || !weight->is(classad::Type::integer) || weight->as_integer() < 0 ||
      weight->as_integer() > kMostRuleWeight) {
    refuse(list, fmt::format("has the weight {}; write off, or a whole number from 0 to {}",
                             excerpt(word), kMostRuleWeight));
  }
  return static_cast<std::int32_t>(weight->as_integer());
}

// RULE, RULE:WEIGHT or RULE:off, with any spacing.
void change_rules(RuleWeights& weights, const Setting<std::string>& list) {
  std::optional<std::int32_t>* last = nullptr;
  for (const std::string_view item : listed_words(list)) {
    for (const std::string_view word : split_list(item, ":=")) {
      const auto is_it = [&](std::string_view name) { return same_name(word, name); };
      const std::size_t rule = std::ranges::find_if(kRuleNames, is_it) - kRuleNames.begin();
      const bool is_weight = classad::decode_number(word) || equal_ignoring_case(word, "off");
      if (rule < kRuleKinds) {
        last = &weights[rule];
        *last = kUsualWeights[rule];
      } else if (last != nullptr && (is_weight || word.data() != item.data())) {
        *std::exchange(last, nullptr) = read_rule_weight(word, list);
      } else {
        refuse(list, fmt::format("names {}, which is no rule; {}", excerpt(word),
                                 suggest(word, kRuleNames)));
      }
    }
  }
}

Profile adjusted(Profile profile, KnobReader& knobs) {
  std::string suffix = profile.name;
  std::ranges::replace(suffix, '-', '_');
  change_rules(profile.weights, knobs.text(std::string(kRulesKnob) + suffix));
  if (auto spread = read_spread_knob(std::string(kSpreadKnob) + suffix, knobs)) {
    profile.spread = std::move(*spread);
  }
  profile.queue_order = knobs.expression(std::string(kOrderKnob) + suffix).value;
  return profile;
}

std::vector<Spread> kubernetes_spread() {
  const auto soft = [](std::string_view key, std::int32_t skew) {
    return Spread{
        .key = classad::Name(key), .max_skew = skew, .hard = false, .skips_missing_key = true};
  };
  return {soft("Machine", 3), soft("Zone", 5)};
}

void warn_of_unlisted_profiles(const Placement& placement, KnobReader& knobs, Warnings& warnings) {
  for (const std::string_view prefix : {kRulesKnob, kSpreadKnob, kOrderKnob}) {
    for (const std::string& name : knob_suffixes(prefix, 2 * kMostProfiles, knobs)) {
      if (placement.find_profile(name)) continue;
      const Setting<std::string> knob = knobs.text(std::string(prefix) + name);
      const auto meant = nearest(name, names_of(placement.profiles));
      warnings.push_back(
          {knob.where,
           fmt::format("{} is ignored, since PROFILE_NAMES does not list {}; {}", knob.knob, name,
                       meant ? fmt::format("did you mean {}?", *meant) : "add it there")});
    }
  }
}

}  // namespace

std::string_view to_string(RuleKind rule) { return kRuleNames[static_cast<std::size_t>(rule)]; }

void read_profiles(Placement& placement, KnobReader& knobs, Warnings& warnings) {
  const auto pool_spread =
      read_spread_knob("DEFAULT_SPREAD", knobs).value_or(std::vector<Spread>());
  std::vector<Profile>& profiles = placement.profiles;
  profiles.push_back(adjusted({"default", kPackingWeights, pool_spread}, knobs));
  profiles.push_back(adjusted({"spread", kUsualWeights, kubernetes_spread()}, knobs));

  const Setting<std::string> list = knobs.text("PROFILE_NAMES");
  const std::vector<std::string_view> names = listed_words(list);
  if (names.size() > kMostProfiles) {
    refuse(list, fmt::format("lists over {} profiles; merge some", kMostProfiles));
  }
  const std::size_t built_in = profiles.size();
  for (const std::string_view name : names) {
    if (!std::ranges::all_of(name, [](char c) { return is_name_character(c) || c == '-'; })) {
      refuse(list, fmt::format("lists {}; use letters, digits, '_' and '-'", excerpt(name)));
    }
    if (const std::optional<ProfileId> known = placement.find_profile(name)) {
      if (*known < built_in) continue;
      refuse(list, fmt::format("lists {} more than once; keep one", name));
    }
    const RuleWeights weights = profiles[kDefaultProfile].weights;
    profiles.push_back(adjusted({to_lower(name), weights, pool_spread}, knobs));
  }
  warn_of_unlisted_profiles(placement, knobs, warnings);
}

}  // namespace parley::config
