#include "negotiator/match/ads.h"

#include <array>
#include <cmath>

#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

using classad::Name;
using classad::Value;

namespace {

constexpr std::array kFigureNames = {"UserPrio",   "UserResourcesInUse",  "Group",
                                     "GroupQuota", "GroupResourcesInUse", "NegotiatingGroup",
                                     "Autoregroup"};

// Sums of fractions drift, and an expression that compares two equal ones must find them equal.
Value weight_value(double weight) { return Value::real(std::round(weight * 1e9) / 1e9); }

}  // namespace

Name Ads::name_of(Side side, Figure figure) {
  return Name(std::string(side == Side::job ? "Submitter" : "Remote") +
              kFigureNames.at(static_cast<std::size_t>(figure)));
}

std::vector<Name> Ads::added_names() {
  std::vector<Name> names;
  for (const Side side : {Side::job, Side::machine}) {
    for (std::size_t i = 0; i < kFigureNames.size(); ++i) {
      names.push_back(name_of(side, static_cast<Figure>(i)));
    }
  }
  return names;
}

Ads::Ads(const Pool& pool, const config::Policy& policy, const Shares& shares, const Shapes& shapes,
         const SlotStates& states)
    : pool_(pool), policy_(policy), shares_(shares), shapes_(shapes), states_(states) {
  for (const Slot& slot : pool.slots)
    on_offer_.push_back(slot.availability != Availability::unavailable);
  for (const Name name : pool.job_names) define(Side::job, name, {Nature::fixed});
  for (const Name name : pool.machine_names) define(Side::machine, name, {Nature::fixed});
  for (const Name name : pool.resources) define(Side::machine, name, {Nature::resource});
  define(Side::job, attr().whole_ad, {Nature::fixed});
  define(Side::machine, attr().whole_ad, {Nature::resource});

  for (const Side side : {Side::job, Side::machine}) {
    const auto add = [&](Figure figure, Nature nature) {
      define(side, name_of(side, figure), {nature, figure});
    };
    const Nature by_pass = side == Side::job ? Nature::changing : Nature::fixed;
    add(Figure::user_prio, Nature::fixed);
    add(Figure::user_usage, Nature::changing);
    add(Figure::group, Nature::fixed);
    add(Figure::group_quota, Nature::fixed);
    add(Figure::group_usage, Nature::changing);
    add(Figure::negotiating_group, by_pass);
    add(Figure::autoregroup, by_pass);
  }
}

void Ads::look_beyond_the_cycle() {
  for (const Side side : {Side::job, Side::machine}) {
    for (std::size_t i = 0; i < kFigureNames.size(); ++i) {
      const auto figure = static_cast<Figure>(i);
      define(side, name_of(side, figure), {Nature::changing, figure});
    }
    define(side, attr().whole_ad, {Nature::changing});
  }
  define(Side::job, attr().clock, {Nature::changing});
}

void Ads::define(Side side, Name name, Entry entry) {
  std::vector<Entry>& entries = side == Side::job ? job_entries_ : machine_entries_;
  if (name.key() >= entries.size()) entries.resize(name.key() + 1);
  entries[name.key()] = entry;
}

std::optional<classad::Expr> Ads::added(Side side, std::uint32_t subject, Name name) const {
  const Figure figure = entry(side, name).figure;
  if (figure == Figure::none) return std::nullopt;
  if (side == Side::job) {
    return classad::Expr(value_of(figure, shapes_[subject].submitter, pass_ == Pass::autoregroup));
  }
  // Only the slot knows in which pass its claim was made.
  const Slot& slot = pool_.slots[states_.slot_of(subject)];
  const bool of_its_match = figure == Figure::negotiating_group || figure == Figure::autoregroup;
  if (slot.holder == kNone || (of_its_match && slot.machine->ad.find(name) != nullptr)) {
    return std::nullopt;
  }
  return classad::Expr(value_of(figure, slot.holder, false));
}

Value Ads::value_of(Figure figure, SubmitterId submitter, bool regrouped) const {
  const config::GroupId group = pool_.submitters[submitter].group;
  const BranchId branch = group == config::kRootGroup ? own_of(group) : whole_of(group);
  switch (figure) {
    case Figure::user_prio:
      return Value::real(shares_.account(submitter).priority);
    case Figure::user_usage:
      return weight_value(shares_.account_usage(submitter, assumed_gone_));
    case Figure::group:
      return Value::string(policy_.groups[group].name);
    case Figure::group_quota:
      return weight_value(shares_.branch(branch).quota);
    case Figure::group_usage:
      return weight_value(shares_.branch_usage(branch, assumed_gone_));
    case Figure::negotiating_group:
      return Value::string(policy_.groups[regrouped ? config::kRootGroup : group].name);
    default:
      return Value::boolean(regrouped);
  }
}

}  // namespace parley::negotiator
