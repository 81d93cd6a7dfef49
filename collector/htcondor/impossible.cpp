#include "collector/htcondor/impossible.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "classad/forms.h"
#include "config/placement.h"
#include "config/reservations.h"

namespace parley::htcondor {
namespace {

struct Impossible {
  classad::Name attribute;
  std::string_view cause;
};

std::span<const Impossible> impossible_wishes() {
  constexpr std::string_view kUnseen = "a schedd does not say where its jobs run";
  using classad::Name;
  static const std::array all = {
      Impossible{Name("GangSize"), "a schedd starts each job by itself"},
      Impossible{Name("Spread"), kUnseen},
      Impossible{Name("Affinity"), kUnseen},
      Impossible{Name("AntiAffinity"), kUnseen},
      Impossible{Name("DisruptionBudget"), kUnseen},
      Impossible{Name("PriorityClass"), "a schedd reuses a claim for a job of any class"},
      Impossible{Name("Reservation"), "a schedd keeps a claim beyond its booking"},
      Impossible{Name("Daemon"), "a negotiator cannot add jobs to a schedd's queue"},
  };
  return all;
}

// Such as false, "", {} and a gang of one.
bool asks_nothing(classad::Name attribute, const classad::Expr& wish) {
  if (const auto* list = wish.as<classad::List>()) return list->elements.empty();
  const classad::Value* value = wish.literal();
  if (value == nullptr) return false;
  if (value->is(classad::Type::string)) return value->as_string().empty();
  if (value->is(classad::Type::boolean)) return !value->as_boolean();
  return value->is_undefined() || (attribute.text() == "GangSize" && value->number() == 1);
}

}  // namespace

std::string impossible_wish(const classad::Ad& job) {
  for (const auto& [attribute, cause] : impossible_wishes()) {
    const classad::Expr* wish = job.find(attribute);
    if (wish == nullptr || asks_nothing(attribute, *wish)) continue;
    return fmt::format(
        "{0} cannot be honoured in an HTCondor pool, as {1}; remove {0} from the job",
        attribute.text(), cause);
  }
  return {};
}

config::Policy possible_policy(config::Policy policy, Warnings& warnings) {
  const auto leave_out = [&](bool is_set, std::string_view what) {
    if (!is_set) return;
    warnings.push_back(
        {{}, fmt::format("{} are ignored, as HTCondor's daemons cannot carry them out", what)});
  };
  config::Placement placement = *policy.placement;
  leave_out(placement.default_class || !placement.class_quotas.empty(), "priority classes");
  leave_out(!placement.profiles[config::kDefaultProfile].spread.empty(),
            "the pool's spread constraints");
  leave_out(!policy.reservations->plans.empty(), "reservation plans");

  placement.default_class.reset();
  placement.class_quotas.clear();
  for (config::Profile& profile : placement.profiles) profile.spread.clear();
  policy.placement = std::make_shared<const config::Placement>(std::move(placement));
  return policy;
}

}  // namespace parley::htcondor
