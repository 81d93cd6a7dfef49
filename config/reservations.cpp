#include "config/reservations.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/slips.h"
#include "config/knob_reader.h"
#include "config/macro/syntax.h"
#include "config/quantities.h"

namespace parley::config {
namespace {

// Each is in the order of its enum.
constexpr auto kSharingWords =
    std::to_array<std::string_view>({"capacity-over-time", "no-overcommit"});
constexpr auto kAgentWords = std::to_array<std::string_view>(
    {"try-many default", "aligned aligned-low-cost low-cost-aligned low-cost", "greedy"});
constexpr auto kDirectionWords = std::to_array<std::string_view>({"early earliest", "late latest"});
constexpr auto kAtEndWords = std::to_array<std::string_view>({"move", "kill remove"});

std::string_view proper_spelling(std::string_view choice) {
  return choice.substr(0, choice.find(' '));
}

std::string bare_letters(std::string_view word) {
  std::string letters = to_lower(word);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || is_space(c); });
  return letters;
}

// Reads RESERVATION_<NAME>_<group> where it is set, and otherwise RESERVATION_<NAME>.
class PlanKnobs {
 public:
  explicit PlanKnobs(KnobReader& knobs) : knobs_(knobs) {}

  PlanRules read(std::string_view group) {
    group_ = group;
    PlanRules rules{.step = seconds("STEP", 1),
                    .max_period = seconds("MAX_PERIOD", 1),
                    .sharing = static_cast<SharingPolicy>(choice("POLICY", kSharingWords)),
                    .instant_limit = fraction("INSTANT_LIMIT"),
                    .average_limit = fraction("AVERAGE_LIMIT"),
                    .average_window = seconds("AVERAGE_WINDOW", 1),
                    .agent = static_cast<Agent>(choice("AGENT", kAgentWords)),
                    .direction = static_cast<Direction>(choice("DIRECTION", kDirectionWords)),
                    .smoothness = whole_number(knob("SMOOTHNESS"), Range::positive),
                    .enforcement_window = seconds("ENFORCEMENT_WINDOW", 1),
                    .replan_grace = seconds("REPLAN_GRACE", 0),
                    .at_end = static_cast<JobsAtEnd>(choice("AT_END", kAtEndWords)),
                    .submitters = listed_users(knobs_.text_or_default(knob("SUBMITTERS"))),
                    .listers = listed_users(knobs_.text_or_default(knob("LISTERS"))),
                    .admins = listed_users(knobs_.text(knob("ADMINS")))};
    if (rules.sharing == SharingPolicy::no_overcommit) {
      rules.instant_limit = rules.average_limit = 1;
      rules.average_window = 0;
    }
    group_ = {};
    return rules;
  }

  std::int64_t seconds(std::string_view name, std::int64_t least) {
    const Setting<std::string> setting = knobs_.text_or_default(knob(name));
    // The reader of plain numbers warns of "86.400".
    const std::optional<std::int64_t> written =
        point_slip_in(setting.value) ? std::nullopt : parse_duration(setting.value);
    const std::int64_t length =
        written ? *written : whole_number(setting.knob, Range::non_negative);
    if (length < least || length > kLongestPlan) {
      refuse(setting, fmt::format("is out of range; write from {} seconds to {} days", least,
                                  kLongestPlan / 86'400));
    }
    return length;
  }

  void warn_of_unread(Warnings& warnings) const {
    const std::vector<std::string_view> known(known_.begin(), known_.end());
    for (const Macro* macro : knobs_.macros().assigned()) {
      const std::string_view name = knobs_.macros().without_prefix(macro->name);
      if (!starts_with_ignoring_case(name, kPrefix) || known_.contains(name)) continue;
      const auto meant = known.size() <= kMostCompared ? nearest(name, known) : std::nullopt;
      warnings.push_back(
          {macro->where, fmt::format("{} is no knob of the pool or of a reservable group; {}", name,
                                     meant ? fmt::format("did you mean {}?", *meant)
                                           : "docs/reservations.md lists them")});
    }
  }

 private:
  static constexpr std::string_view kPrefix = "RESERVATION_";
  static constexpr std::size_t kMostCompared = 2000;

  struct IgnoringCase {
    using is_transparent = void;
    bool operator()(std::string_view a, std::string_view b) const {
      return compare_ignoring_case(a, b) < 0;
    }
  };

  std::string knob(std::string_view name) {
    const std::string& usual = *known_.insert(fmt::format("{}{}", kPrefix, name)).first;
    if (group_.empty()) return usual;
    const std::string& own = *known_.insert(fmt::format("{}_{}", usual, group_)).first;
    return knobs_.text(own).value.empty() ? usual : own;
  }

  std::int64_t whole_number(const std::string& name, Range range) {
    const double number = knobs_.number(name, range).value.value();
    return static_cast<std::int64_t>(std::ceil(std::min(number, 1e12)));
  }

  double fraction(std::string_view name) {
    const std::string whole_name = knob(name);
    const double share = knobs_.number(whole_name, Range::non_negative).value.value();
    if (share > 1) {
      refuse(knobs_.text(whole_name),
             "is above 1; write a fraction of the capacity, such as 0.25 for 25%");
    }
    return share;
  }

  std::size_t choice(std::string_view name, std::span<const std::string_view> choices) {
    const Setting<std::string> setting = knobs_.text_or_default(knob(name));
    try {
      return choice_named(setting.value, choices);
    } catch (const Error& error) {
      throw Error(setting.where, fmt::format("{}: {}", setting.knob, error.diagnostic().message));
    }
  }

  KnobReader& knobs_;
  std::string_view group_;
  std::set<std::string, IgnoringCase> known_;
};

}  // namespace

std::string_view to_string(Agent agent) {
  return proper_spelling(kAgentWords[static_cast<std::size_t>(agent)]);
}

std::string_view to_string(Direction direction) {
  return proper_spelling(kDirectionWords[static_cast<std::size_t>(direction)]);
}

Agent agent_named(std::string_view word) {
  return static_cast<Agent>(choice_named(word, kAgentWords));
}

Direction direction_named(std::string_view word) {
  return static_cast<Direction>(choice_named(word, kDirectionWords));
}

std::size_t choice_named(std::string_view word, std::span<const std::string_view> choices) {
  const std::string given = bare_letters(word);
  std::vector<std::string_view> proper;
  proper.reserve(choices.size());
  for (const std::string_view choice : choices) {
    for (const std::string_view spelling : split_list(choice)) {
      if (bare_letters(spelling) == given) return proper.size();
    }
    proper.push_back(proper_spelling(choice));
  }
  throw Error(fmt::format("{} is not one of: {}", excerpt(word), fmt::join(proper, ", ")));
}

std::shared_ptr<const Reservations> read_reservations(std::span<const Group> groups,
                                                      KnobReader& knobs, Warnings& warnings) {
  PlanKnobs plan_knobs(knobs);
  Reservations all{plan_knobs.seconds("DRAIN_TIME", 0), plan_knobs.read({})};
  for (GroupId id = 1; id < groups.size(); ++id) {
    const auto reservable = knobs.boolean("GROUP_RESERVABLE_" + groups[id].name);
    if (!reservable.value.value_or(false)) continue;
    if (groups[id].children.empty()) {
      all.plans[id] = plan_knobs.read(groups[id].name);
    } else {
      warnings.push_back(
          {reservable.where, fmt::format("{} is ignored, since {} has subgroups; set it for those",
                                         reservable.knob, groups[id].name)});
    }
  }
  plan_knobs.warn_of_unread(warnings);
  return std::make_shared<Reservations>(std::move(all));
}

}  // namespace parley::config
