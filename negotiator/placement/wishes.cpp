#include "negotiator/placement/wishes.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "config/placement/limits.h"
#include "config/placement/spread.h"
#include "negotiator/placement/images.h"

namespace parley::negotiator {
namespace {

using config::Entry;
using config::Field;

// In the order of wish_attributes.
enum class Wish : std::uint8_t {
  spread,
  affinity,
  anti_affinity,
  machine_preferences,
  tolerations,
  container_image,
  docker_image,
  preferred_machines,
  locality_limit,
  priority_class,
  gang_size,
  profile,
  disruption_budget,
  daemon,
};

std::optional<std::int32_t> read_count(const Field& field, std::int64_t least, std::int64_t most) {
  const std::optional<std::int64_t> count = field.whole(least, most);
  return count ? std::optional(static_cast<std::int32_t>(*count)) : std::nullopt;
}

void add_affinity(std::vector<AffinityTerm>& terms, const Field& list, bool repels) {
  constexpr config::ListForm kForm{"Key Selector Weight AnyGroup", config::kMostTerms,
                                   R"([ Key = "Rack"; Selector = TARGET.App == "db" ])"};
  const auto entries = list.entries(kForm);
  if (!entries) return;
  terms.reserve(terms.size() + entries->size());
  for (const Entry& entry : *entries) {
    terms.push_back({entry["Key"].key(), entry["Selector"].selector(), repels,
                     read_count(entry["Weight"], 1, config::kMostTermWeight).value_or(0),
                     entry["AnyGroup"].flag().value_or(false)});
  }
}

std::vector<MachinePreference> read_preferences(const Field& list) {
  constexpr config::ListForm kForm{"Selector Weight", config::kMostTerms,
                                   "[ Selector = TARGET.HasSSD; Weight = 50 ]"};
  std::vector<MachinePreference> preferences;
  const auto entries = list.entries(kForm);
  if (!entries) return preferences;
  preferences.reserve(entries->size());
  for (const Entry& entry : *entries) {
    std::optional<classad::Expr> selector = entry["Selector"].selector();
    if (!selector) entry["Selector"].refuse("say which machines, as in TARGET.HasSSD");
    preferences.push_back({std::move(*selector),
                           read_count(entry["Weight"], 1, config::kMostTermWeight).value_or(1)});
  }
  return preferences;
}

bool is_covered_by_quota(config::PriorityClassId id, config::GroupId group,
                         const config::Policy& policy) {
  return std::ranges::any_of(policy.placement->class_quotas, [&](const config::ClassQuota& quota) {
    config::GroupId above = group;
    while (above != quota.group && above != config::kRootGroup) above = policy.groups[above].parent;
    return above == quota.group && quota.covers[id];
  });
}

void check_may_use_class(config::PriorityClassId id, config::GroupId group,
                         const config::Policy& policy) {
  const config::PriorityClass& used = policy.placement->classes[id];
  const auto refuse = [&](std::string_view remedy) {
    throw Error(fmt::format("the group {} may not use the priority class {}; ask an admin, who {}",
                            policy.groups[group].name, used.name, remedy));
  };
  if (used.critical && !policy.placement->critical_groups[group]) refuse("sets CRITICAL_GROUPS");
  if (used.restricted && !is_covered_by_quota(id, group, policy)) {
    refuse("can cover it with a CLASS_QUOTA_ knob");
  }
}

class WishReader {
 public:
  WishReader(const classad::Scope& job, classad::Evaluator& evaluator)
      : job_(job), evaluator_(evaluator) {}

  // What means the same in every pool.
  Wishes own_wishes() {
    Wishes wishes;
    if (auto spread = config::read_spread(field(Wish::spread))) {
      wishes.spread = std::move(*spread);
      has_own_spread_ = true;
    }
    add_affinity(wishes.affinity, field(Wish::affinity), false);
    add_affinity(wishes.affinity, field(Wish::anti_affinity), true);
    wishes.preferences = read_preferences(field(Wish::machine_preferences));
    wishes.tolerations = read_tolerations(field(Wish::tolerations));
    wishes.images = images(Wish::container_image);
    if (wishes.images.empty()) wishes.images = images(Wish::docker_image);
    wishes.preferred_machines =
        field(Wish::preferred_machines).words(config::kMostPreferredMachines);
    for (std::string& name : wishes.preferred_machines) name = to_lower(name);
    wishes.gang_size = read_count(field(Wish::gang_size), 1, config::kMostGangSize).value_or(1);
    wishes.disruption_budget = read_count(field(Wish::disruption_budget), 0, config::kMostInt32);
    if (field(Wish::daemon).flag().value_or(false)) make_daemon(wishes);
    return wishes;
  }

  void settle_in_pool(Wishes& wishes, const config::Placement& placement) const {
    wishes.profile = profile(placement);
    if (!has_own_spread_ && !wishes.daemon)
      wishes.spread = placement.profiles[wishes.profile].spread;
    wishes.priority_class = priority_class(placement);
    const std::optional<std::size_t> limit = locality_limit(placement);
    if (!wishes.preferred_machines.empty()) wishes.locality_limit = limit;
  }

 private:
  static classad::Name name_of(Wish wish) {
    return wish_attributes()[static_cast<std::size_t>(wish)];
  }

  Field field(Wish wish) const {
    return {name_of(wish), job_, evaluator_,
            ", or rename the attribute if it is not for placement"};
  }

  // Jobs hold all sorts in these attributes, so what is not a name is passed over.
  std::vector<std::string> images(Wish wish) const {
    std::vector<std::string> names;
    if (job_.find(name_of(wish)) == nullptr) return names;
    const classad::Value given = evaluator_.attribute(name_of(wish), job_);
    for (const auto& part :
         given.is(classad::Type::list) ? given.as_list() : std::span(&given, 1)) {
      if (!part.is(classad::Type::string)) continue;
      for (const std::string_view name : split_list(part.as_string(), ",")) {
        if (names.size() < config::kMostContainers) names.push_back(full_image_name(name));
      }
    }
    return names;
  }

  void make_daemon(Wishes& wishes) const {
    if (wishes.gang_size > 1) {
      throw Error("a daemon job runs on each machine alone; remove GangSize or Daemon");
    }
    wishes.daemon = true;
    const std::span<const Toleration> usual = daemon_tolerations();
    wishes.tolerations.insert(wishes.tolerations.end(), usual.begin(), usual.end());
  }

  config::ProfileId profile(const config::Placement& placement) const {
    const Field given = field(Wish::profile);
    const std::string name = given.text().value_or("");
    if (name.empty()) return config::kDefaultProfile;
    if (const auto id = placement.find_profile(name)) return *id;
    given.refuse("this pool has no such profile; " +
                 config::suggest(name, config::names_of(placement.profiles)));
  }

  std::optional<config::PriorityClassId> priority_class(const config::Placement& placement) const {
    const Field given = field(Wish::priority_class);
    const std::string name = given.text().value_or("");
    if (name.empty()) return placement.default_class;
    if (const auto id = placement.find_class(name)) return id;
    given.refuse("this pool has no such priority class; " +
                 config::suggest(name, config::names_of(placement.classes)));
  }

  std::optional<std::size_t> locality_limit(const config::Placement& placement) const {
    if (job_.find(name_of(Wish::locality_limit)) == nullptr) return std::nullopt;
    std::vector<std::string_view> levels;
    levels.reserve(placement.levels.size() + 1);
    for (const config::LocalityLevel& level : placement.levels) levels.push_back(level.key.text());
    levels.push_back(config::kAnywhere);
    const std::optional<std::size_t> limit = field(Wish::locality_limit).choice(levels);
    return limit == placement.levels.size() ? std::nullopt : limit;
  }

  const classad::Scope& job_;
  classad::Evaluator& evaluator_;
  bool has_own_spread_ = false;
};

bool has_wishes(const classad::Scope& job) {
  return std::ranges::any_of(wish_attributes(),
                             [&](classad::Name name) { return job.find(name) != nullptr; });
}

}  // namespace

std::span<const classad::Name> wish_attributes() {
  using classad::Name;
  static const std::array kNames = {Name("Spread"),           Name("Affinity"),
                                    Name("AntiAffinity"),     Name("MachinePreferences"),
                                    Name("Tolerations"),      Name("ContainerImage"),
                                    Name("DockerImage"),      Name("PreferredMachines"),
                                    Name("LocalityLimit"),    Name("PriorityClass"),
                                    Name("GangSize"),         Name("Profile"),
                                    Name("DisruptionBudget"), Name("Daemon")};
  return kNames;
}

Wishes read_wishes(const classad::Scope& job, config::GroupId group, const config::Policy& policy,
                   classad::Evaluator& evaluator) {
  const config::Placement& placement = *policy.placement;
  Wishes wishes;
  if (has_wishes(job)) {
    WishReader reader(job, evaluator);
    wishes = reader.own_wishes();
    reader.settle_in_pool(wishes, placement);
  } else {
    wishes.spread = placement.profiles[config::kDefaultProfile].spread;
    wishes.priority_class = placement.default_class;
  }
  if (wishes.priority_class) check_may_use_class(*wishes.priority_class, group, policy);
  return wishes;
}

void check_wishes(const classad::Scope& job, classad::Evaluator& evaluator) {
  if (has_wishes(job)) WishReader(job, evaluator).own_wishes();
}

}  // namespace parley::negotiator
